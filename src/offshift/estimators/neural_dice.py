"""DICE with neural ν and ζ, trained on the log's distinct transitions weighted by their counts.

Plain descent and ascent circle the saddle point for tens of thousands of steps at γ = 0.99.
Here each network takes its gradient where a proximal step would put the other, as in the
extragradient method (Korpelevich, 1976). That step is 0 at the saddle point, which is unchanged.
"""

from dataclasses import dataclass
from math import nan

import numpy as np

from offshift.estimators.dice import Dice
from offshift.estimators.estimate import Estimate
from offshift.estimators.lagrangian import Lagrangian, Switches
from offshift.learners.network import random_network
from offshift.mdp.model import Floats
from offshift.progress import with_progress
from offshift.settings.ope import NeuralDice

# Long momentum carries the slow direction of a long horizon; a short memory of the gradient's
# size lets Adam keep moving as the gradient shrinks by orders of magnitude.
BETAS = (0.95, 0.99)
# The estimate must hold still over this last share of training.
SETTLED_SHARE = 0.1


@dataclass(frozen=True)
class NeuralRun:
    """The estimate before each step, and the last ζ of each logged pair, (states, actions)."""

    curve: Floats
    zeta: Floats


def estimator_name(variant: str) -> str:
    """The thesis's variant goes by the plain name."""
    return "neural_dice" if variant == "bestdice" else f"neural_{variant}"


# An overflow ends the run, and is reported in its estimate.
@np.errstate(all="ignore")
def train_neural_dice(
    dice: Dice, switches: Switches, settings: NeuralDice, rng: np.random.Generator
) -> NeuralRun:
    """Seek the saddle point. `dice` supplies the counted log and the policy, not the answer."""
    lagrangian = Lagrangian(dice, switches)
    nu_network, zeta_network = (_CellNetwork(lagrangian, settings, rng) for _ in range(2))
    primal_step = 1 / (1 / settings.look_ahead + switches.alpha_q)
    dual_step = 1 / (1 / settings.look_ahead + switches.alpha_zeta)
    lam, curve = 0.0, np.full(settings.steps, nan)
    for step in with_progress(range(settings.steps), "training"):
        rate = settings.learning_rate * min(1, 2 * (1 - step / settings.steps)) ** 2
        # ζ starts near 1, the behaviour's own weights, and is a square if it must be positive.
        q, root = nu_network.outputs(), zeta_network.outputs() + 1
        zeta, slope = (root**2, 2 * root) if switches.positive_zeta else (root, 1)
        if not np.isfinite(q.sum() + zeta.sum()):
            break
        curve[step] = lagrangian.value(zeta)

        of_q, of_lam = lagrangian.primal_gradients(q, zeta)
        zeta_ahead = zeta + dual_step * lagrangian.dual_gradient(q, zeta, lam)
        if switches.positive_zeta:
            zeta_ahead = np.maximum(zeta_ahead, 0)
        of_zeta = lagrangian.dual_gradient(q - primal_step * of_q, zeta, lam - primal_step * of_lam)
        of_q = lagrangian.primal_gradients(q, zeta_ahead)[0]

        nu_network.descend(of_q, rate)
        zeta_network.descend(-of_zeta * slope, rate)
        lam -= rate * of_lam
    table = np.zeros(lagrangian.shape)
    table.flat[lagrangian.cells] = zeta
    return NeuralRun(curve, table[:-1, :-1])


def converged_estimate(curve: Floats, dice: Dice, tolerance: float) -> Estimate:
    """Report a run's last value only if it has settled at the saddle point, and otherwise NaN.

    A curve also flattens when the learning rate runs out, so being flat proves nothing. For a
    table the saddle point's value is known, and the curve's end is held to it.
    """
    tail = curve[int((1 - SETTLED_SHARE) * len(curve)) :]
    # The value with every reward made positive: rewards that cancel must not shrink the scale.
    rewards = dice.model.mdp.expect(np.abs(dice.model.mdp.reward))
    scale = max(float((dice.row_weights * dice.model.counts * rewards).sum()), abs(dice.value))
    gap = float(np.abs(tail - dice.value).max()) / (scale or 1)
    if gap <= tolerance:
        closed_form = dice.estimate()
        return Estimate(
            float(curve[-1]), nan, nan, dice.unsupported, closed_form.informative, closed_form.notes
        )
    note = (
        f"Not converged: training ended up to {gap:.1%} from the saddle point. Raise its steps."
        if np.isfinite(gap)
        else "Diverged: training overflowed. Lower its learning rate."
    )
    return Estimate(nan, nan, nan, dice.unsupported, informative=False, notes=(note,))


class _CellNetwork:
    """A network from a one-hot state to a number for each action, read at the logged cells."""

    def __init__(
        self, lagrangian: Lagrangian, settings: NeuralDice, rng: np.random.Generator
    ) -> None:
        n_states, n_actions = lagrangian.shape
        network = random_network([n_states, *settings.hidden, n_actions], rng)
        self._optimizer = network.optimizer(betas=BETAS)
        self._states = np.arange(n_states)[:, None]
        self._gradient = np.zeros(lagrangian.shape, np.float32)
        self._cells, self._share = lagrangian.cells, lagrangian.share

    def outputs(self) -> Floats:
        table = self._optimizer.forward(self._states)
        return np.asarray(table.ravel()[self._cells], dtype=np.float64)

    def descend(self, gradient_per_share: Floats, learning_rate: float) -> None:
        self._gradient.ravel()[self._cells] = gradient_per_share * self._share
        self._optimizer.step(self._gradient, learning_rate)
