"""Time each public function and command on small and large inputs, in worlds of no preset.

python benchmarks/interfaces.py
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
from task import timed

import offshift

WORLDS = {"MiniGrid-LavaCrossingS9N1-v0": (2_000, 1_000_000), "Acrobot-v1": (2_000, 200_000)}


def command(*words):
    before = os.times()
    subprocess.run([sys.executable, "-m", "offshift", *words], check=True, capture_output=True)
    return sum(os.times()[2:4]) - sum(before[2:4])


def with_rows(world, teacher, rows, folder):
    seconds = {}

    def step(name, action):
        seconds[name], result = timed(action)
        return result

    data = step("collect", lambda: offshift.collect(world, teacher, rows=rows, epsilon=0.3))
    step("fit, iql", lambda: offshift.fit(data, "iql"))
    policy = step("fit, cql", lambda: offshift.fit(data, "cql"))
    step("evaluate", lambda: offshift.evaluate(world, policy))
    step("estimate", lambda: offshift.estimate(data, policy))
    step("estimate, weighted_is", lambda: offshift.estimate(data, policy, "weighted_is"))
    file = folder / "data.parquet"
    step("save and load", lambda: (data.save(file), offshift.load_dataset(file)))
    assess = "assess", file, "--gamma", "0.95", "--out", folder / "out"
    seconds["offshift assess"] = command(*assess)
    seconds["with --learners all"] = command(*assess, "--learners", "all")
    seconds["offshift act"] = command(
        "act", folder / "out/learned.npz", file, "--out", folder / "a"
    )
    seconds["offshift export"] = command(
        "export", file, "--out", folder / "data-v0", *_numbers(data)
    )
    return seconds


def _numbers(data):
    return ["--state-numbers"] if data.observer.n_states else []


def main():
    columns = {}
    for name, sizes in WORLDS.items():
        making, world = timed(lambda name=name: offshift.make_world(name, 0.95))
        training, teacher = timed(lambda world=world: offshift.train_teacher(world))
        for rows in sizes:
            with tempfile.TemporaryDirectory() as folder:
                seconds = with_rows(world, teacher, rows, Path(folder))
            columns[name, rows] = {"make_world": making, "train_teacher": training} | seconds
    print(pd.DataFrame(columns).round(2).to_string())


if __name__ == "__main__":
    main()
