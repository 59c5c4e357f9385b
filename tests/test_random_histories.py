"""Whatever happened to a study before, a run that succeeds gives what a first run would."""

import os
import random
import shutil
from dataclasses import fields

import pytest
from tiny_study import SCRIPTS, TABLE, Ingredients

HISTORIES = int(os.environ.get("OFFSHIFT_HISTORIES", "1"))
STEPS = 5
NAMES = [field.name for field in fields(Ingredients)]


class History:
    """Each public method but `check` is one kind of step."""

    def __init__(self, study, clean, rng):
        self.study, self._clean, self._rng = study, clean, rng
        self._now = Ingredients()
        self._earlier = [self._now]

    def change(self):
        self._now = self._now.toggled(self._rng.choice(NAMES))
        self._earlier.append(self._now)
        self.study.write(self._now)

    def go_back(self):
        self._now = self._rng.choice(self._earlier)
        self.study.write(self._now, remark=str(self._rng.random()))

    def misspell(self):
        self.change()
        self.study.write(self._now, kwargs={"slipery": False})
        assert "slipery" in self.study.build(succeeds=False)
        self.study.write(self._now)

    def fail(self):
        self._interrupt(self._rng.choice(["error", "kill_job"]), "--keep-going")

    def kill(self):
        self._interrupt(self._rng.choice(["kill_run", "kill_snakemake"]))

    def delete(self):
        self._maybe_change()
        state = [self.study.root / ".snakemake", self.study.results / ".offshift"]
        if self._rng.random() < 0.3:
            shutil.rmtree(self._rng.choice(state))
        else:
            self._some_file(self.study.results).unlink()

    def cut_short(self):
        path = self._some_file(self.study.results)
        before = path.stat()
        os.truncate(path, before.st_size * 2 // 3)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    def copy_in_a_file(self):
        other = self._other_results()
        path = self._some_file(other)
        target = self.study.results / path.relative_to(other)
        target.parent.mkdir(parents=True, exist_ok=True)
        self._rng.choice([shutil.copy, shutil.copy2])(path, target)

    def copy_in_a_folder(self):
        if self._rng.random() < 0.5:
            shutil.rmtree(self.study.results)
        shutil.copytree(self._other_results(), self.study.results, dirs_exist_ok=True)

    def move_away(self):
        """Work on in a copy, which either has its own results or shares the first folder's."""
        first = self.study
        self.study = first.copy(first.root.with_name(f"{first.root.name}+"))
        if first.results.parents[1] != first.root or self._rng.random() < 0.5:
            self.study.results, self.study.named = first.results, str(first.results)
        self._maybe_change()

    def check(self):
        self.study.build()
        assert self.study.table() == self._clean(self._now).table()

    def _interrupt(self, how, *arguments):
        self.change()
        trouble = f"{self._rng.choice(SCRIPTS)} {self._rng.choice(['before', 'after'])} {how}"
        target = f"{self.study.named}/{TABLE}"
        process = self.study.start(target, *arguments, env={"TROUBLE": trouble})
        output = process.communicate()[0]
        # The trouble may lie in a job that the change does not reach.
        if process.returncode == 0:
            assert self.study.table() == self._clean(self._now).table()
        else:
            assert process.returncode < 0 or "\n  log: " in output, output
        if self._rng.random() < 0.5:
            self.go_back()

    def _maybe_change(self):
        if self._rng.random() < 0.5:
            self.change()

    def _other_results(self):
        others = [each for each in self._earlier if each != self._now]
        return self._clean(self._rng.choice(others or [self._now.toggled("gamma")])).results

    def _some_file(self, results):
        """A result or its record."""
        suffixes = (".npz", ".parquet", ".json", ".csv")
        return self._rng.choice(sorted(p for p in results.rglob("*") if p.suffix in suffixes))


KINDS = [name for name in vars(History) if not name.startswith("_") and name != "check"]


@pytest.mark.parametrize("seed", range(HISTORIES))
def test_a_history_ends_with_the_table_of_a_clean_run(tiny, clean, seed):
    rng = random.Random(seed)
    history = History(tiny, clean, rng)

    for kind in rng.choices(KINDS, k=STEPS):
        print(kind)
        getattr(history, kind)()
        history.check()
