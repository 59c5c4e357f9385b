"""A policy that leaves the logged behaviour only where a counted log supports it.

It is policy iteration with a test at each state, in the spirit of safe policy improvement with
baseline bootstrapping (Laroche et al., 2019). That method trusts any pair with a fixed number of
rows; here an action's advantage is shrunk by what all the states show, and must then be clear.
"""

import numpy as np

from offshift.datasets.phases import Phases
from offshift.datasets.step_chain import StepChain
from offshift.datasets.step_model import Outcomes, StepModel, ratio
from offshift.datasets.transitions import Transitions
from offshift.learners.advantages import ActionValues, Evidence
from offshift.learners.shrinkage import shrunk_advantages
from offshift.mdp.model import Floats, Indices

KEEP = -1
# Values closer than this share of the largest may differ by solver error alone.
TIE = 1e-7
# An advantage must be this many posterior standard deviations above 0.
MARGIN = 0.6
ERROR_DRAWS = 12
# Outcomes times layers times rounds that one fit may cost, and the bounds on its rounds.
WORK, FEWEST_ROUNDS, MOST_ROUNDS = 6e6, 3, 6
MOST_EXACT_ROUNDS = 300
# Stands in for gamma = 1, under which a part of a log may hold loops with no way out.
ALMOST_ONE = 0.9999


def safe_policy(
    rows: Transitions, shape: tuple[int, int], gamma: float, rng: np.random.Generator
) -> Floats:
    """The improved policy, (states, actions). It plays uniformly in a state with no rows."""
    outcomes = Outcomes(rows, shape, Phases(), None)
    choice = choose_actions(outcomes, gamma, error_signs(shape[0], rng))[0]
    counts = np.bincount(rows.state * shape[1] + rows.action, None, shape[0] * shape[1])
    counts = counts.reshape(shape) + ~counts.reshape(shape).any(axis=1, keepdims=True)
    behavior = counts / counts.sum(axis=1, keepdims=True)
    chosen = choice[:, None] == np.arange(shape[1])
    return np.asarray(np.where(choice[:, None] == KEEP, behavior, chosen))


def error_signs(n_states: int, rng: np.random.Generator) -> Floats:
    return np.asarray(rng.choice([-1.0, 1.0], (n_states, ERROR_DRAWS)))


def choice_chances(choice: Indices, n_actions: int) -> Floats:
    """Turn choices into probabilities over a `StepModel`'s actions, where keeping is last."""
    return np.asarray(choice[..., None] % n_actions == np.arange(n_actions), dtype=np.float64)


def choose_actions(
    outcomes: Outcomes, gamma: float, signs: Floats | None, sums: Floats | None = None
) -> Indices:
    """Give the better action at each layer and state, or `KEEP`.

    Args:
        outcomes: The log.
        gamma: The discount.
        signs: From `error_signs`, or None if the world is deterministic, so that one row is proof.
        sums: The part of the log to use, if not all of it.
    """
    evidence = Evidence(StepModel(outcomes, ALMOST_ONE if gamma == 1 else gamma, sums))
    choice = np.full(evidence.reward.shape[:2], KEEP)
    open_to_choice = (evidence.share > 0) & (evidence.share < 1) & evidence.supported[:, :, -1:]
    if not open_to_choice.any():
        return choice
    rounds = int(np.clip(WORK / outcomes.size / len(choice), FEWEST_ROUNDS, MOST_ROUNDS))
    if signs is None:
        rounds = MOST_EXACT_ROUNDS
        worst = min(float(outcomes.rows.reward.min()), 0.0)
        evidence.unknown_value[:] = worst / (1 - evidence.model.gamma)
    elif not any(stage.goes_on.any() for stage, _ in evidence.model.stages(len(choice))):
        rounds = 1
    undiscounted = StepModel(outcomes, 1, sums) if gamma == 1 and rounds > 1 else None
    luck: Floats | float = 0.0
    for _ in range(rounds):
        values = ActionValues(evidence, choice_chances(choice, outcomes.shape[1]), luck)
        logged = values.q - values.q[:, :, -1:]
        gain, error = logged, np.zeros(1)
        if signs is not None:
            gain, error = _believed_gains(evidence, values, open_to_choice, signs)
        sure = np.where(open_to_choice, gain - MARGIN * error, 0.0)
        tie = TIE * np.abs(values.q).max()
        previous, choice = choice, np.where(sure.max(axis=2) > tie, sure.argmax(axis=2), KEEP)
        # Equally good actions must not take turns for ever.
        stays = np.take_along_axis(sure, previous[..., None], 2)[..., 0] >= sure.max(axis=2) - tie
        may_stay = (previous != KEEP) & ((choice != KEEP) | (signs is None))
        choice = np.where(stays & may_stay, previous, choice)
        if undiscounted:
            choice[
                -1, StepChain(undiscounted, choice_chances(choice, outcomes.shape[1])).endless
            ] = KEEP
        if (choice == previous).all():
            break
        luck = np.take_along_axis(logged - gain, choice[..., None], 2)[..., 0]
    return choice


def _believed_gains(
    evidence: Evidence, values: ActionValues, open_to_choice: np.ndarray, signs: Floats
) -> tuple[Floats, Floats]:
    """Each action's posterior advantage over keeping the behaviour, and its deviation."""
    place = np.flatnonzero(open_to_choice)
    cell = place // open_to_choice.shape[2]
    state = np.cumsum(np.diff(cell, prepend=cell[0]) > 0)
    floor = 1e-9 * np.abs(values.q).max() or 1.0
    scale = np.sqrt(values.state_variance).ravel()[cell] + floor
    share = evidence.share.ravel()[place]
    # Against an average that holds the action itself, an error shows only in part.
    ahead = values.variance_ahead(signs).ravel()[place] / np.maximum(1 - share, 0.5)
    variance = values.variance.ravel()[place] + ahead
    q = values.q.ravel()[place] - values.q[:, :, -1].ravel()[cell]
    mean, doubt = shrunk_advantages(state, q / scale, ratio(variance, scale**2) + 1e-12, share)
    gain, error = np.zeros((2, open_to_choice.size))
    # A behaviour that saw more than the state can beat the average of its own actions.
    gain[place] = mean * scale + np.minimum(np.bincount(state, share * q), 0)[state]
    error[place] = np.sqrt(doubt) * scale
    return gain.reshape(open_to_choice.shape), error.reshape(open_to_choice.shape)
