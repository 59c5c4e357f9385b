"""Train one variant of the Lagrangian, and keep its convergence curve."""

from offshift.datasets.transitions import load_transitions
from offshift.estimators.lagrangian import VARIANTS
from offshift.estimators.neural_dice import converged_estimate, estimator_name, train_neural_dice
from offshift.estimators.scoring import dice_for, estimate_row
from offshift.files import save_arrays, save_rows
from offshift.seeds import generator
from offshift.settings.ope import NeuralDice
from offshift.workflow.job import Job
from offshift.worlds.evaluation_task import load_task


def main(job: Job) -> None:
    env, seed, variant = job.wildcards.env, int(job.wildcards.seed), job.wildcards.variant
    task, settings = load_task(job.input.world), NeuralDice(**job.settings["neural"])
    dice = dice_for(task, load_transitions(job.input.behavior))

    run = train_neural_dice(dice, VARIANTS[variant], settings, generator(seed, "neural_dice"))

    estimate = converged_estimate(run.curve, dice, settings.tolerance)
    row = estimate_row(env, estimator_name(variant), seed, estimate, task)
    row |= {"last_value": run.curve[-1], "closed_form": dice.value}
    save_rows(job.output.rows, [row], settings=job.settings)
    curve = {"env": env, "variant": variant, "value": run.curve, "closed_form": dice.value}
    save_arrays(job.output.curve, curve | {"zeta": run.zeta}, settings=job.settings)
