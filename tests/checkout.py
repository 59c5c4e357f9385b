"""A copy of the repository in which tests run real Snakemake."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

REPOSITORY = Path(__file__).parents[1]
PARTS = (
    "Snakefile",
    "config.yaml",
    "configs",
    "envs",
    "examples",
    "profiles",
    "rules",
    "scripts",
    "src",
)


class Checkout:
    def __init__(self, root):
        self.root = root
        self.results = root / "results/quick"

    @classmethod
    def fresh(cls, root):
        root.mkdir(exist_ok=True)
        for part in PARTS:
            copy = shutil.copytree if (REPOSITORY / part).is_dir() else shutil.copy
            copy(REPOSITORY / part, root / part)
        return cls(root)

    def copy(self, root):
        return type(self)(shutil.copytree(self.root, root))

    def start(
        self, *arguments, output=subprocess.PIPE, preset="quick", python=None, env=None, **options
    ):
        command = [
            python or sys.executable,
            "-m",
            "snakemake",
            "--configfile",
            f"configs/{preset}.yaml",
        ]
        return subprocess.Popen(
            [*command, "--cores", "2", *arguments],
            cwd=self.root,
            env=os.environ | {"PYTHONPATH": str(self.root / "src")} | (env or {}),
            stdout=output,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
            **options,
        )

    def run(self, *arguments, succeeds=True, **options):
        process = self.start(*arguments, **options)
        output = process.communicate()[0]
        assert (process.returncode == 0) == succeeds, output
        return output

    def planned(self, *arguments, preset="quick"):
        """How many jobs of each rule a run would start."""
        output = self.run("--dry-run", *arguments, preset=preset)
        counts = {rule: int(n) for rule, n in re.findall(r"^(\w+) +(\d+)$", output, re.MULTILINE)}
        assert counts or "Nothing to be done" in output, output
        return {rule: count for rule, count in counts.items() if rule not in ("all", "total")}

    def tables(self):
        return {path.name: path.read_bytes() for path in (self.results / "tables").iterdir()}

    def append(self, file, text="EDITED = True\n"):
        with (self.root / file).open("a") as opened:
            opened.write(text)
