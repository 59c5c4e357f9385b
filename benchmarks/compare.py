"""Time offshift beside its peers, on one thread, and write results/benchmarks.csv.

.venv/bin/python benchmarks/compare.py [--seeds 3] [--only WORK ...]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import venv
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from offshift.files import write_csv

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
PEERS = ROOT / ".venv-peers"


class Work(NamedTuple):
    peer: str
    script: str
    measure: str
    # Otherwise the measure should only be the same.
    higher_is_better: bool = True


WORKS = {
    "dqn": Work("Stable-Baselines3", "peer_sb3.py", "win rate"),
    "fqi": Work("d3rlpy", "peer_d3rlpy.py", "win rate"),
    "cql": Work("d3rlpy", "peer_d3rlpy.py", "win rate"),
    **{
        f"cartpole_{name}": Work("d3rlpy", "peer_d3rlpy.py", "steps")
        for name in ("bc", "fqi", "bcq", "cql")
    },
    "mlp": Work("scikit-learn MLPRegressor", "peer_plain.py", "win rate"),
    "logs": Work("Gymnasium loop", "peer_plain.py", "reward per step", higher_is_better=False),
    "q_learning": Work("Gymnasium loop", "peer_plain.py", "value of the greedy policy"),
}


@cache
def measure(python, script, work, folder, seeds):
    """(seconds and quality, seeds)."""
    threads = dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
    environment = os.environ | threads | {"PYTHONPATH": f"{ROOT}/src:{ROOT}/examples"}
    runs = []
    for seed in range(1, seeds + 1):
        (place := Path(folder, str(seed))).mkdir(exist_ok=True)
        command = [python, HERE / script, work, place, str(seed)]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stderr)
        runs.append(json.loads(done.stdout.splitlines()[-1]))
    return np.stack(runs, axis=-1)


def quality_holds(name, ours, theirs):
    """Ours is not worse by more than twice the standard error of the difference over seeds."""
    lead = ours.mean() - theirs.mean()
    shortfall = -lead if WORKS[name].higher_is_better else abs(lead)
    return shortfall <= 2 * standard_error(ours, theirs)


def standard_error(ours, theirs):
    return np.sqrt((ours.var(ddof=1) + theirs.var(ddof=1)) / len(ours))


def compare(name, folder, seeds):
    work = WORKS[name]
    ours_s, ours = measure(sys.executable, "ours.py", name, folder, seeds)
    peer_s, theirs = measure(PEERS / "bin/python", work.script, name, folder, seeds)
    counts = quality_holds(name, ours, theirs)
    return {
        "work": name,
        "peer": work.peer,
        "ours_s": round(ours_s.mean(), 5),
        "peer_s": round(peer_s.mean(), 5),
        "ratio": round(peer_s.mean() / ours_s.mean(), 2) if counts else None,
        "ours_quality": round(ours.mean(), 5),
        "peer_quality": round(theirs.mean(), 5),
        "standard_error": round(standard_error(ours, theirs), 5),
        "quality": work.measure,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=3, choices=range(2, 21), metavar="N")
    parser.add_argument("--only", nargs="+", choices=WORKS, default=list(WORKS))
    arguments = parser.parse_args()
    if not (PEERS / "bin/pip").exists():
        venv.create(PEERS, with_pip=True, symlinks=True)
    pins = ROOT / "envs/requirements-peers.txt"
    subprocess.run([PEERS / "bin/pip", "install", "--quiet", "-r", pins], check=True)

    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.only:
            inputs = "cartpole" if name.startswith("cartpole") else "gridworld"
            measure(sys.executable, "ours.py", inputs, folder, arguments.seeds)
            rows.append(compare(name, folder, arguments.seeds))
            print(*rows[-1].values(), sep="\t", flush=True)
    write_csv(ROOT / "results/benchmarks.csv", rows)


if __name__ == "__main__":
    main()
