"""A study of four short jobs on a user's own environment, whose every ingredient can be changed."""

import json
import time
from contextlib import contextmanager
from dataclasses import dataclass, replace

from checkout import REPOSITORY, Checkout

TABLE = "tables/ope.csv"
SCRIPTS = ("build_world", "make_logs", "estimate_values", "gather_rows")

# Only the entry point names the class, so no import statement leads to it.
REGISTER = 'import gymnasium\ngymnasium.register("Pond-v0", entry_point="pond:Pond")\n'
POND = """
import os
import gymnasium

class Pond(gymnasium.Env):
    "{remark}"

    def __init__(self, slippery=True):
        with open("pond.txt") as file:
            slip = float(file.read()) * slippery
        prize = {prize} + int(os.environ.get("POND_BONUS", 0))
        self.observation_space = gymnasium.spaces.Discrete(3)
        self.action_space = gymnasium.spaces.Discrete(2)
        self.initial_state_distrib = [1, 0, 0]
        self.P = {{
            state: [
                [(1, 0, 0, False)],
                [(slip, 0, 0, True), (1 - slip, (state + 1) % 3, prize * (state == 2), state == 2)],
            ]
            for state in range(3)
        }}
"""
# The variable TROUBLE names a script, a moment and what goes wrong then.
TROUBLE = """
def main(job, untroubled=main):
    import os, signal, time

    def trouble(moment):
        match os.environ.get("TROUBLE", "").removeprefix(f"{job.script} {moment} "):
            case "error":
                print("Last words", end="")
                raise RuntimeError("It went wrong")
            case "kill_job":
                print("Last words")
                os.kill(os.getpid(), signal.SIGKILL)
            case "kill_run":
                os.killpg(0, signal.SIGKILL)
            case "kill_snakemake":
                os.kill(os.getppid(), signal.SIGKILL)
            case "edit":
                with open("src/offshift/seeds.py", "a") as file:
                    file.write("EDITED = True")
            case "wait":
                with open("pid", "w") as file:
                    print(os.getpid(), file=file)
                os.rename("pid", "waiting")
                while os.path.exists("waiting"):
                    time.sleep(0.02)

    trouble("before")
    untroubled(job)
    trouble("after")
"""
OTHER_SEEDS = """
def generator(seed, *names, original=generator):
    return original(seed + 100, *names)
"""


@dataclass(frozen=True)
class Ingredients:
    """Each of these changes the table."""

    gamma: bool = False
    rollouts: bool = False
    seeds: bool = False
    pond_class: bool = False
    pond_file: bool = False
    package: bool = False
    runner: bool = False

    def toggled(self, name):
        return replace(self, **{name: not getattr(self, name)})


class TinyStudy(Checkout):
    def __init__(self, root):
        self.root = root
        self.results = root / "results/tiny"
        self.named = "results/tiny"

    @classmethod
    def fresh(cls, root, ingredients=None):
        study = super().fresh(root)
        for script in SCRIPTS:
            study.append(f"scripts/{script}.py", TROUBLE)
        study.write(ingredients or Ingredients())
        return study

    def write(self, chosen, *, remark="A pond.", kwargs=None):
        """Make the files match the ingredients. `remark` goes in comments and docstrings."""
        pond = {"gymnasium": "ponds:Pond-v0", "gamma": 0.5 if chosen.gamma else 0.9}
        config = {
            "run": ["ope"],
            "seeds": [2 if chosen.seeds else 1],
            "environments": {"pond": pond | {"kwargs": kwargs or {}}},
            "rollouts": {"trajectories": 6 if chosen.rollouts else 5, "steps": 30},
            "ope": {"envs": ["pond"], "variants": [], "baselines": [], "error_datasets": 0},
        }
        seeds, runner = "src/offshift/seeds.py", "src/offshift/workflow/runner.py"
        bonus = 'os.environ["POND_BONUS"] = "5"\n' * chosen.runner
        files = {
            "configs/tiny.yaml": json.dumps(config),
            "ponds.py": REGISTER,
            "pond.py": POND.format(prize=20 if chosen.pond_class else 1, remark=remark),
            "pond.txt": "0.25" if chosen.pond_file else "0.1",
            seeds: f"{(REPOSITORY / seeds).read_text()}{OTHER_SEEDS * chosen.package}# {remark}\n",
            runner: (REPOSITORY / runner)
            .read_text()
            .replace("if __name__", f"{bonus}# {remark}\nif __name__"),
        }
        for name, text in files.items():
            if not (path := self.root / name).exists() or path.read_text() != text:
                path.write_text(text)

    def start(self, *arguments, preset="tiny", **options):
        where = () if self.named == "results/tiny" else ("--config", f"results={self.named}")
        return super().start(*arguments, *where, preset=preset, **options)

    def build(self, *arguments, **options):
        return self.run(f"{self.named}/{TABLE}", *arguments, **options)

    def stale(self):
        """The rules that `build` would run."""
        return set(self.planned(f"{self.named}/{TABLE}", preset="tiny"))

    @contextmanager
    def waiting_in(self, moment, *arguments, env=None, **options):
        """Start to build, and hold a job at a moment such as "make_logs after"."""
        flag, trouble = self.root / "waiting", {"TROUBLE": f"{moment} wait"}
        target = f"{self.named}/{TABLE}"
        process = self.start(target, *arguments, env=trouble | (env or {}), **options)
        try:
            self.wait_until(lambda: flag.exists() or process.poll() is not None)
            assert flag.exists(), process.communicate()[0]
            yield process
        finally:
            flag.unlink(missing_ok=True)

    @staticmethod
    def wait_until(condition):
        # The limit only keeps a broken test from hanging.
        for _ in range(6000):
            if condition():
                return
            time.sleep(0.02)
        raise TimeoutError

    def table(self):
        return (self.results / TABLE).read_text()
