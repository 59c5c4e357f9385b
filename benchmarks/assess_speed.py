"""Time `offshift assess` as logs grow, and against the import of its libraries.

python benchmarks/assess_speed.py [start-up] [scaling] [shapes] [features]

Each figure is the CPU time and peak memory of a fresh process.
"""

import os
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np

COMMAND = [str(Path(sys.executable).with_name("offshift")), "assess"]
IMPORTS = [sys.executable, "-c", "import pandas, scipy.sparse.linalg, matplotlib.pyplot"]
EPISODE_STEPS = 50
FEATURES = ["wear", "heat", "model", "shop", *(f"noise{number}" for number in range(16))]

Columns = dict[str, np.ndarray]


def played(env_id: str, rows: int) -> Columns:
    import offshift
    from offshift.datasets.rollouts import Player
    from offshift.mdp.exact import optimal_policy
    from offshift.mdp.policies import with_exploration

    mdp = offshift.make_world(env_id).mdp
    player = Player(mdp, with_exploration(optimal_policy(mdp, 0.99), 0.2))
    return player.trajectories(rows // 100, 100, np.random.default_rng(0)).columns()


def walked(rows: int, states: int, *, local: bool = False, words: bool = False) -> Columns:
    """Random play with noisy rewards. Each pair has eight next states, near it or anywhere."""
    rng = np.random.default_rng(0)
    shape = (rows // EPISODE_STEPS, EPISODE_STEPS)
    successors = rng.integers(states, size=(states, 4, 8))
    if local:
        side = int(states**0.5)
        moves = rng.choice([-1, 1, -side, side], size=successors.shape)
        successors = (np.arange(states)[:, None, None] + moves) % states
    action = rng.integers(4, size=shape)
    path = [rng.integers(states, size=shape[0])]
    for taken in action.T:
        path.append(successors[path[-1], taken, rng.integers(8, size=shape[0])])
    visited = np.stack(path, axis=1)
    reward = rng.normal(size=(states, 4))[visited[:, :-1], action] + rng.normal(size=shape)
    if words:
        visited = np.array([f"room {number:x}" for number in range(states)])[visited]
    episode, step = np.indices(shape)
    columns = {"episode": episode, "step": step, "state": visited[:, :-1], "action": action}
    columns |= {"reward": reward.round(4), "next_state": visited[:, 1:]}
    return {name: column.ravel() for name, column in columns.items()}


def write(path: Path, make: Callable[[], Columns]) -> None:
    """Save a log and, beside it, a policy that picks one logged action in each state."""
    import pandas as pd

    log = pd.DataFrame(make())
    log.to_parquet(path) if path.suffix == ".parquet" else log.to_csv(path, index=False)
    policy = log[["state", "action"]].drop_duplicates("state")
    policy.to_csv(path.with_name("mine.csv"), index=False)


def prepare(path: Path, make: Callable[[], Columns], gamma: float) -> list[str]:
    # A child starts with its parent's peak memory, so the parent must never hold a log.
    with ProcessPoolExecutor(1) as pool:
        pool.submit(write, path, make).result()
    options = ["--gamma", gamma, "--policy", path.with_name("mine.csv")]
    return [*COMMAND, *map(str, [path, *options, "--out", path.with_name("out")])]


def measure(command: list[str]) -> tuple[float, float]:
    """Give CPU seconds and peak megabytes."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def start_up(folder: Path) -> None:
    command = prepare(folder / "log.csv", partial(played, "FrozenLake-v1", 100_000), 0.99)
    turns = [(measure(command)[0], measure(IMPORTS)[0]) for _ in range(7)]
    ours, imports = map(median, zip(*turns, strict=True))
    print(f"command {ours:.2f} s, imports {imports:.2f} s, ratio {ours / imports:.2f}")


def scaling(folder: Path) -> None:
    for millions in (1, 3, 10):
        make = partial(walked, millions * 10**6, 100_000)
        seconds, memory = measure(prepare(folder / "log.csv", make, 0.95))
        print(f"{millions:2} million rows: {seconds:5.1f} s, {memory:5.0f} MB", flush=True)


def shapes(folder: Path) -> None:
    million = partial(walked, 10**6)
    for name, file, make, gamma in (
        ("100 rows of FrozenLake", "log.csv", partial(played, "FrozenLake-v1", 100), 0.99),
        ("Taxi", "log.csv", partial(played, "Taxi-v4", 10**6), 0.99),
        ("Taxi, gzip", "log.csv.gz", partial(played, "Taxi-v4", 10**6), 0.99),
        ("Taxi, Parquet", "log.parquet", partial(played, "Taxi-v4", 10**6), 0.99),
        ("100,000 states named by words", "log.csv", partial(million, 10**5, words=True), 0.95),
        ("100,000 states on a grid", "log.csv", partial(million, 10**5, local=True), 0.99),
        ("1,000,000 states", "log.csv", partial(million, 10**6), 0.95),
    ):
        seconds, memory = measure(prepare(folder / file, make, gamma))
        print(f"{name}: {seconds:.1f} s, {memory:.0f} MB", flush=True)


def write_measured(path: Path, episodes: int) -> None:
    """The pump's log, padded to 20 features, and beside it a policy as a function."""
    from measured_problems import SIMULATORS

    rng = np.random.default_rng(0)
    log = SIMULATORS["pump"].log(rng, episodes)
    log = log.drop(columns=log.filter(like="next_").columns)
    log.assign(**{name: rng.normal(size=len(log)) for name in FEATURES[8:]}).to_parquet(path)
    path.with_name("mine.py").write_text("def act(states):\n    return 1 * (states.wear > 1.2)\n")


def features(folder: Path) -> None:
    os.chdir(folder)
    for name, episodes in (("a million", 53_000), ("40,000", 2120)):
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write_measured, folder / "log.parquet", episodes).result()
        options = ["--gamma", "0.95", "--policy", "mine:act", "--out", "out", "--features"]
        seconds, memory = measure([*COMMAND, "log.parquet", *options, *FEATURES])
        print(f"{name} rows of 20 features: {seconds:.1f} s, {memory:.0f} MB", flush=True)


if __name__ == "__main__":
    parts = {"start-up": start_up, "scaling": scaling, "shapes": shapes, "features": features}
    with TemporaryDirectory() as scratch:
        for part in sys.argv[1:] or parts:
            parts[part](Path(scratch))
