"""Time offshift beside its peers, on one thread, and write results/benchmarks.csv.

.venv/bin/python benchmarks/compare.py [--seeds 3] [--tune] [--only WORK ...]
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
TUNED = HERE / "tuned.json"
# Each peer's script, and the environment that it runs in.
PEERS = {
    "JAX scan": ("peer_jax.py", "online"),
    "rejax": ("peer_jax.py", "online"),
    "Stable-Baselines3": ("peer_sb3.py", "online"),
    "d3rlpy": ("peer_d3rlpy.py", "offline"),
    "SCOPE-RL": ("peer_scope_rl.py", "offline"),
    "scikit-learn": ("peer_plain.py", "offline"),
    "Gymnasium loop": ("peer_plain.py", "offline"),
}
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
ONE_THREAD["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1"


class Work(NamedTuple):
    """`inputs` names a function of `ours.py`. `better` is 0 if the measure must be the same."""

    peers: tuple[str, ...]
    inputs: str | None
    measure: str
    better: int = 1


WORKS = {
    **{
        f"update_{name}": Work(("JAX scan",), "updates", "logged actions taken")
        for name in ("board", "small", "wide")
    },
    "race_cartpole": Work(("rejax", "Stable-Baselines3"), None, "goal reached"),
    "race_doorkey": Work(("Stable-Baselines3",), "doorkey", "goal reached"),
    "race_board": Work(("Stable-Baselines3",), None, "goal reached"),
    "dqn": Work(("Stable-Baselines3",), "gridworld", "win rate"),
    "fqi": Work(("d3rlpy",), "gridworld", "win rate"),
    "cql": Work(("d3rlpy",), "gridworld", "win rate"),
    **{
        f"cartpole_{name}": Work(("d3rlpy",), "cartpole", "steps")
        for name in ("bc", "fqi", "bcq", "cql")
    },
    "estimate": Work(("SCOPE-RL",), "cartpole_logs", "absolute error", better=-1),
    "mlp": Work(("scikit-learn",), "gridworld", "win rate"),
    "logs": Work(("Gymnasium loop",), "gridworld", "reward per step", better=0),
    "q_learning": Work(("Gymnasium loop",), "gridworld", "value of the greedy policy"),
}


@cache
def python_of(environment):
    """Install an environment of peers, unless it is there."""
    place = ROOT / ".venv-peers" / environment
    if not (place / "installed").exists():
        venv.create(place, with_pip=True, symlinks=True)
        pins = ROOT / f"envs/requirements-peers-{environment}.txt"
        subprocess.run([place / "bin/pip", "install", "--quiet", "-r", pins], check=True)
        (place / "installed").touch()
    return place / "bin/python"


@cache
def run(side, work, folder, seed, *candidate):
    """What one side's script prints."""
    python, script = sys.executable, "ours_racing.py" if work.startswith("race") else "ours.py"
    if side in PEERS:
        python, script = python_of(PEERS[side][1]), PEERS[side][0]
    (place := Path(folder, str(seed))).mkdir(exist_ok=True)
    environment = os.environ | ONE_THREAD | {"PYTHONPATH": f"{ROOT}/src:{ROOT}/examples"}
    command = [python, HERE / script, work, place, *map(str, (seed, *candidate))]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return json.loads(done.stdout.splitlines()[-1])


def candidate(side, name, folder, tune):
    """The settings that tuning chose for a side, if it is tuned. Our estimator is not."""
    if not name.startswith("race") and side != "SCOPE-RL":
        return ()
    if tune:
        chosen = int(run(side, name, folder, 1)[0])
        TUNED.write_text(json.dumps(_tuned() | {f"{name}, {side}": chosen}, indent=2) + "\n")
    return (_tuned()[f"{name}, {side}"],)


def _tuned():
    return json.loads(TUNED.read_text())


def quality_holds(name, ours, theirs):
    """Ours is not worse by more than twice the standard error of the difference over seeds."""
    lead, better = ours.mean() - theirs.mean(), WORKS[name].better
    return (-better * lead if better else abs(lead)) <= 2 * standard_error(ours, theirs)


def standard_error(ours, theirs):
    return np.sqrt((ours.var(ddof=1) + theirs.var(ddof=1)) / len(ours))


def compare(name, peer, folder, seeds, tune):
    work, seeds = WORKS[name], range(1, seeds + 1)
    for seed in seeds if work.inputs else ():
        run("offshift", work.inputs, folder, seed)
    chosen = {side: candidate(side, name, folder, tune) for side in ("offshift", peer)}
    runs = [[run(side, name, folder, seed, *chosen[side]) for side in chosen] for seed in seeds]
    (ours_s, ours), (peer_s, theirs) = np.moveaxis(runs, 0, -1)
    counts = quality_holds(name, ours, theirs)
    return {
        "work": name,
        "peer": peer,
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
    parser.add_argument("--tune", action="store_true", help=f"choose {TUNED.name} anew")
    arguments = parser.parse_args()
    # Given a second core, JAX uses it whatever its flags say, and takes more CPU time.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.only:
            for peer in WORKS[name].peers:
                rows.append(compare(name, peer, folder, arguments.seeds, arguments.tune))
                print(*rows[-1].values(), sep="\t", flush=True)
    write_csv(ROOT / "results/benchmarks.csv", rows)


if __name__ == "__main__":
    main()
