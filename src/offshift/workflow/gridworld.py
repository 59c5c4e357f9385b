"""Where the Gridworld's files go, and which settings each job gets."""

import re
from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from offshift.settings.gridworld import (
    MlpModel,
    PlayData,
    PolynomialModel,
    UniformData,
    at_size,
)
from offshift.settings.networks import Dqn, Mlp, OfflineQ
from offshift.settings.study import Study
from offshift.workflow.calls import learner_call
from offshift.workflow.fingerprint import module_digest
from offshift.workflow.plan import JobSettings, UserFile, Wildcards
from offshift.worlds.gridworld import MAX_SIZE, MIN_SIZE
from offshift.worlds.gridworld_ids import ENV_IDS

# What a learner that is a function gets here. Its observations are spelled out, so rows are fewer.
_FUNCTION_DEFAULTS = OfflineQ(
    features="offsets",
    max_rows=500_000,
    td_weight=1,
    imitation_weight=0,
    updates=12_000,
    target_every=200,
)


class Entry(NamedTuple):
    """Files whose rows go into a table together, and the columns that label them."""

    files: list[str]
    labels: dict[str, Any]


class GridworldPlan:
    """Files are named by what made them: board, seed, teacher, dataset, recipe and model.

    A study may add variants to `teachers`, `datasets` and `models`. Their names hold a `+`,
    which a user's cannot.
    """

    def __init__(self, study: Study, out: str):
        self.study, self.chosen = study, study.gridworld
        self.datasets, self.models = study.board_datasets, dict(study.models)
        self.teachers: dict[str, tuple[str, JobSettings]] = {}
        for name in study.teachers:
            self.teachers[name] = name, {}
            self.teachers[f"{name}+minigrid"] = name, {"env": "minigrid"}
        self.board_folder = f"{out}/gridworld/{{size}}x{{size}}"
        self.teacher_folder = f"{self.board_folder}/seed{{seed}}/{{teacher}}"
        self.dataset_stem = f"{self.teacher_folder}/{{dataset}}"
        self.learner_stem = f"{self.dataset_stem}/{{learner}}"
        self.recipe_stem = f"{self.dataset_stem}/{{recipe}}"
        self.model_stem = f"{self.recipe_stem}/{{model}}"

    def constraints(self) -> dict[str, str]:
        return {
            "size": _any_of(map(str, range(MIN_SIZE, MAX_SIZE + 1))),
            "teacher": _any_of(self.teachers),
            "recipe": _any_of(self.study.recipes),
            "learner": _any_of(self.study.all_learners),
            "dataset": _any_of(self.datasets),
        }

    def datasets_from(self, source: str) -> str:
        """A pattern for the datasets of one kind, or for those that come from a `file`."""
        sources = {name: "file" if data.file else data.kind for name, data in self.datasets.items()}
        return _any_of(name for name in sources if sources[name] == source)

    def models_of(self, kind: str) -> str:
        return _any_of(name for name, model in self.models.items() if model.kind == kind)

    def dqn(self, wildcards: Wildcards) -> Dqn:
        base, changes = self.teachers[wildcards.teacher]
        return Dqn(**at_size(self.study.teachers[base], int(wildcards.size)) | changes)

    def gamma(self, wildcards: Wildcards) -> JobSettings:
        return {"gamma": self.dqn(wildcards).gamma}

    def teacher(self, wildcards: Wildcards) -> JobSettings:
        dqn = self.dqn(wildcards)
        return {"dqn": dqn, "env_code": module_digest(ENV_IDS[dqn.env])}

    def uniform(self, wildcards: Wildcards) -> JobSettings:
        return {"rows": self.datasets[wildcards.dataset].rows}

    def play(self, wildcards: Wildcards) -> JobSettings:
        data, teacher = self.datasets[wildcards.dataset], self.teacher(wildcards)
        assert isinstance(data, PlayData)
        if data.epsilon != "teacher":
            teacher["dqn"] = teacher["dqn"].model_copy(update={"epsilon": data.epsilon})
        return teacher | data.model_dump(include={"episodes", "learn", "rows"})

    def file(self, wildcards: Wildcards) -> JobSettings:
        name = wildcards.dataset
        path = self.chosen.data_folder / Path(str(self.datasets[name].file)).expanduser()
        advice = "gridworld.data_folder names the folder that holds it."
        return {"path": UserFile(path, f"datasets.{name}.file", advice)}

    def recipe(self, wildcards: Wildcards) -> JobSettings:
        from_play = not isinstance(self.datasets[wildcards.dataset], UniformData)
        recipe = self.study.recipes[wildcards.recipe]
        return {"recipe": recipe, "from_play": from_play} | self.gamma(wildcards)

    def model(self, wildcards: Wildcards) -> JobSettings:
        model = self.models[wildcards.model]
        if isinstance(model, PolynomialModel):
            return {"degree": model.degree}
        if isinstance(model, MlpModel):
            return {"mlp": Mlp(**at_size(model, int(wildcards.size)))}
        return model.model_dump(exclude={"kind", "label"}) | {
            "arguments": dict(sorted(model.arguments.items())),
            "estimator_code": module_digest(model.estimator),
        }

    def learner(self, wildcards: Wildcards) -> JobSettings:
        entry = self.study.all_learners[wildcards.learner]
        own = entry if isinstance(entry, OfflineQ) else _FUNCTION_DEFAULTS
        data = own.model_dump(include={"features", "max_rows"})
        return learner_call(wildcards.learner, entry, own) | data | self.gamma(wildcards)

    def fit_files(self, env: str = "custom", /, **names: Any) -> list[str]:
        stem = self.model_stem.format(**names)
        return [f"{stem}.{env}.json", f"{stem}.errors.json"]

    def scores(self) -> list[Entry]:
        """The rows of `tables/gridworld.csv`."""
        played = self.chosen.minigrid.models
        in_minigrid = self.chosen.teacher + ("+minigrid" if self.chosen.minigrid.train else "")
        entries = list(self._scores("custom", self.chosen.teacher))
        return entries + [
            e for e in self._scores("minigrid", in_minigrid) if e.labels["model"] in played
        ]

    def dataset_entries(self, suffix: str) -> list[Entry]:
        return [
            Entry(
                [self.dataset_stem.format(**names, dataset=dataset) + suffix],
                {"size": names["size"], "dataset": dataset, "seed": names["seed"]},
            )
            for names, dataset in product(self._runs(self.chosen.teacher), self.chosen.datasets)
        ]

    def visitation(self) -> list[Entry]:
        """The datasets of the first board and seed."""
        return self.dataset_entries(".visitation.npz")[: len(self.chosen.datasets)]

    def curves(self) -> list[Entry]:
        """Empty when every dataset is a file, since no teacher is trained then."""
        return [
            Entry([f"{self.teacher_folder}/learning_curve.csv".format(**names)], names)
            for names in self._runs(self.chosen.teacher)
            if self._has_teacher
        ]

    def fits(self) -> list[Entry]:
        """The value models of the first board and seed, which the figures show."""
        names = next(self._runs(self.chosen.teacher)) | {"recipe": self.chosen.recipe}
        return [
            Entry(
                [self.model_stem.format(**names, dataset=dataset, model=model) + ".errors.json"],
                {"size": names["size"], "dataset": dataset, "model": self.study.label(model)},
            )
            for dataset, model in product(self.chosen.datasets, self.chosen.models)
        ]

    def drawn_policies(self) -> list[Entry]:
        """The teacher and the last value model, on the first board and seed."""
        first = (None, self.study.seeds[0])
        shown = {"optimal", "dqn", *map(self.study.label, self.chosen.models[-1:])}
        return [
            Entry([files[0].removesuffix(".custom.json") + ".policy.npz"], labels)
            for files, labels in self._scores("custom", self.chosen.teacher)
            if labels["size"] == self.chosen.sizes[0]
            and labels["seed"] in first
            and labels["model"] in shown
        ]

    def bridged(self) -> list[str]:
        """Each log's transitions, and the first learner's way back to Q rows."""
        files = []
        for names, dataset in product(self._runs(self.chosen.teacher), self.chosen.datasets):
            stem, data = self.dataset_stem.format(**names, dataset=dataset), self.datasets[dataset]
            if isinstance(data, PlayData) and not data.file:
                files.append(f"{stem}.transitions.parquet")
                learners = self.study.all_learners
                with_q = [n for n in self._learners(names) if isinstance(learners[n], OfflineQ)]
                files += [f"{stem}/{name}.q_rows.parquet" for name in with_q[:1]]
        return files

    @property
    def _has_teacher(self) -> bool:
        return not all(self.datasets[name].file for name in self.chosen.datasets)

    def _runs(self, teacher: str) -> Iterator[JobSettings]:
        for size, seed in product(self.chosen.sizes, self.study.seeds):
            yield {"size": size, "seed": seed, "teacher": teacher}

    def _learners(self, names: JobSettings) -> list[str]:
        return self.chosen.learners if names["size"] in self.chosen.learner_sizes else []

    def _scores(self, env: str, teacher: str) -> Iterator[Entry]:
        def entry(files: list[str], size: int, model: str, **labels: Any) -> Entry:
            blank = {"dataset": None, "model": model, "target": None, "seed": None}
            return Entry(files, {"size": size, "env": env, **blank, **labels})

        for size in self.chosen.sizes:
            yield entry(
                [f"{self.board_folder.format(size=size)}/optimal.{env}.json"], size, "optimal"
            )
        for names in self._runs(teacher):
            size, seed = names["size"], names["seed"]
            if self._has_teacher:
                file = f"{self.teacher_folder.format(**names)}/dqn.{env}.json"
                yield entry([file], size, "dqn", seed=seed)
            for dataset in self.chosen.datasets:
                for model in self.chosen.models:
                    fit = names | {"dataset": dataset, "recipe": self.chosen.recipe, "model": model}
                    label = self.study.label(model)
                    yield entry(self.fit_files(env, **fit), size, label, dataset=dataset, seed=seed)
                for learner in self._learners(names):
                    stem = self.learner_stem.format(**names, dataset=dataset, learner=learner)
                    yield entry([f"{stem}.{env}.json"], size, learner, dataset=dataset, seed=seed)


def files_of(entries: Iterable[Entry]) -> list[str]:
    return list(dict.fromkeys(file for entry in entries for file in entry.files))


def _any_of(names: Iterable[str]) -> str:
    return "|".join(map(re.escape, names)) or "(?!)"
