"""The Gridworld's side studies: ordinary jobs, on variants of the named things."""

import hashlib
import json
from itertools import product

from offshift.settings.gridworld import PlayData, PolynomialModel, UniformData
from offshift.workflow.gridworld import Entry, GridworldPlan, files_of
from offshift.workflow.plan import Wildcards


class SideStudies(dict[str, list[Entry]]):
    """The rows of each study's table. Making this adds the studies' variants to the plan."""

    def __init__(self, plan: GridworldPlan):
        super().__init__(
            degree=_degree(plan),
            sweep=_sweep(plan),
            data_size=_data_size(plan),
            ablation=_ablation(plan),
        )

    def files(self, wildcards: Wildcards) -> list[str]:
        return files_of(self[wildcards.side_study])

    def settings(self, wildcards: Wildcards) -> dict[str, list[Entry]]:
        return {"entries": self[wildcards.side_study]}


def _degree(plan: GridworldPlan) -> list[Entry]:
    study, chosen, entries = plan.study.degree, plan.chosen, []
    for degree, dataset, seed in product(study.degrees, chosen.datasets, plan.study.seeds):
        model = f"poly+degree{degree}"
        plan.models[model] = PolynomialModel(kind="polynomial", degree=degree)
        labels = {"size": study.size, "dataset": dataset, "seed": seed}
        files = plan.fit_files(**labels, teacher=chosen.teacher, recipe=chosen.recipe, model=model)
        entries.append(Entry(files, {"degree": degree, **labels}))
    return entries


def _sweep(plan: GridworldPlan) -> list[Entry]:
    study, entries = plan.study.sweep, []
    for (position, point), seed in product(enumerate(study.points()), plan.study.seeds):
        # Named by content, so that a point keeps its files when the grid grows.
        digest = hashlib.sha256(json.dumps(point, sort_keys=True).encode()).hexdigest()[:8]
        teacher = f"{study.teacher}+{digest}"
        plan.teachers[teacher] = study.teacher, point
        folder = plan.teacher_folder.format(size=study.size, seed=seed, teacher=teacher)
        labels = {
            "size": study.size,
            "point": ", ".join(f"{name}={value}" for name, value in point.items()),
            "seed": seed,
            **point,
            "published": study.published[position] if study.published else None,
        }
        entries.append(Entry([f"{folder}/dqn.custom.json"], labels))
    return entries


def _data_size(plan: GridworldPlan) -> list[Entry]:
    study, chosen, entries = plan.study.data_size, plan.chosen, []
    for size, rows, epsilon in product(study.sizes, study.rows, [None, *study.epsilons]):
        if epsilon is None:
            dataset = f"uniform+rows{rows}"
            plan.datasets[dataset] = UniformData(kind="uniform", rows=rows)
        else:
            # The teacher stays frozen, so that only the distribution differs. An episode has at
            # least one row, so as many episodes as rows are enough.
            dataset = f"epsilon{epsilon}+rows{rows}"
            plan.datasets[dataset] = PlayData(
                kind="epsilon_greedy", episodes=rows, epsilon=epsilon, learn=False, rows=rows
            )
        for seed in plan.study.seeds:
            names = {"teacher": chosen.teacher, "recipe": chosen.recipe, "model": study.model}
            files = plan.fit_files(size=size, seed=seed, dataset=dataset, **names)
            labels = {"size": size, "dataset_rows": rows, "epsilon": epsilon, "seed": seed}
            kind = "uniform" if epsilon is None else "non_uniform"
            entries.append(Entry(files, {"dataset": kind, **labels}))
    return entries


def _ablation(plan: GridworldPlan) -> list[Entry]:
    study, entries = plan.study.ablation, []
    for step, dataset, seed in product(study.steps, plan.chosen.datasets, plan.study.seeds):
        labels = {"size": study.size, "dataset": dataset, "seed": seed}
        files = plan.fit_files(**labels, **step.model_dump(exclude={"name"}))
        entries.append(Entry(files, {"step": step.name, **labels}))
    return entries
