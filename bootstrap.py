"""Set up .venv, then run the study or the tests. Needs only Python 3.11 or later.

python3 bootstrap.py all [SNAKEMAKE ARGUMENTS]
python3 bootstrap.py test [PYTEST ARGUMENTS]
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"
TASKS = {
    "all": ("requirements.txt", ["offshift", "run", "all"]),
    "test": ("requirements-dev.txt", ["pytest"]),
}


def set_up(requirements: str) -> None:
    """Install, unless these pins were installed to the end in this very folder."""
    sources = [ROOT / "pyproject.toml", *sorted((ROOT / "envs").glob("requirements*.txt"))]
    wanted = hashlib.sha256(b"".join([bytes(ROOT), *map(Path.read_bytes, sources)])).hexdigest()
    done = VENV / f"{requirements}.installed"
    if done.exists() and done.read_text() == wanted:
        return
    print(f"Installing envs/{requirements} into {VENV}", flush=True)
    # A first install that was cut short may have left half a package, which pip would accept.
    unfinished = VENV / "unfinished"
    if unfinished.exists() or not PYTHON.exists():
        venv.create(VENV, clear=unfinished.exists(), symlinks=True)
        unfinished.touch()
        subprocess.run([PYTHON, "-m", "ensurepip", "--default-pip"], check=True)
    install = [PYTHON, "-m", "pip", "install", "-r", ROOT / "envs" / requirements, "-e", ROOT]
    subprocess.run(install, check=True)
    unfinished.unlink(missing_ok=True)
    done.write_text(wanted)


def main(task: str = "", *arguments: str) -> None:
    if task not in TASKS or sys.version_info < (3, 11):
        sys.exit(__doc__)
    requirements, command = TASKS[task]
    try:
        set_up(requirements)
    except subprocess.CalledProcessError:
        sys.exit("The install failed; the reason is above. Run this again once it is put right.")
    os.chdir(ROOT)
    os.execv(PYTHON, [str(PYTHON), "-m", *command, *arguments])


if __name__ == "__main__":
    main(*sys.argv[1:])
