"""The regularised Lagrangian of Yang et al. (2020), equation 4 of Cho (2024), on a counted log.

    L = (1 - γ) E_start[Q] + λ + E_log[ζ (α_R r + γ Q' - Q - λ)] + α_Q E_log[Q²/2] - α_ζ E_log[ζ²/2]

ζ maximises it, Q and λ minimise it, and E_log[ζ r] / (1 - γ) estimates the policy's value.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from offshift.estimators.dice import Dice
from offshift.mdp.model import Floats, Indices


@dataclass(frozen=True)
class Switches:
    """What tells one DICE variant from another. `normalised` says whether L has λ."""

    alpha_q: float
    alpha_zeta: float
    alpha_r: float
    positive_zeta: bool
    normalised: bool


VARIANTS = {
    "dualdice": Switches(alpha_q=0, alpha_zeta=1, alpha_r=0, positive_zeta=False, normalised=False),
    "gendice": Switches(alpha_q=1, alpha_zeta=0, alpha_r=0, positive_zeta=True, normalised=True),
    "bestdice": Switches(alpha_q=0, alpha_zeta=1, alpha_r=1, positive_zeta=True, normalised=True),
}


class Lagrangian:
    """The gradients of L, for vectors Q and ζ with one entry per cell.

    ζ averages 1 only if no probability leaks, so the model is closed first. A cell is a logged
    pair, or lies in an extra action's column: a state's way out of the data, and the loop of an
    extra state that absorbs endings and ways out. Those count as logged, so they have a ζ too.

    Attributes:
        shape: The numbers of states and actions, each with its extra one.
        cells: The place of each cell in a flat table of that shape.
        share: Each cell's share of the log.
    """

    def __init__(self, dice: Dice, switches: Switches) -> None:
        mdp, gamma, counts = dice.model.mdp, dice.gamma, dice.model.counts
        self.switches = switches
        self.shape = mdp.n_states + 1, mdp.n_actions + 1
        ending = mdp.terminated & (not mdp.restarts)
        endings = float((counts * mdp.expect(ending.astype(float))).sum())
        # With no discount, the absorbing state would fill without limit. It is left empty, the
        # logged episodes' length sets the scale of ζ, and λ has no known mean to hold it to.
        self._horizon = 1 / (1 - gamma) if gamma < 1 else counts.sum() / endings
        self._normalised = switches.normalised and gamma < 1

        rows = self._table(counts.astype(float), np.sign(dice.leaves), 1 + endings)
        self.cells: Indices = np.flatnonzero(rows)
        self.share: Floats = rows[self.cells] / rows.sum()
        self._reward = self._table(mdp.expect(mdp.reward), dice.fallback, 0)[self.cells]
        # The saddle point's ζ is the same for any α_R, so the rewards' unit need not matter.
        self._shaping = switches.alpha_r * self._reward / (np.abs(self._reward).max() or 1)

        self._move, self._act = self._moves(dice), self._actions(dice)
        self._move_back, self._act_back = self._move.T.tocsr(), self._act.T.tocsr()
        self._start = self._act[[-1]].toarray()[0] / self._horizon

    def value(self, zeta: Floats) -> float:
        """The estimate of the expected discounted return."""
        return float(self._horizon * (self.share * zeta) @ self._reward)

    def primal_gradients(self, q: Floats, zeta: Floats) -> tuple[Floats, float]:
        """∂L/∂Q per unit of each cell's share, and ∂L/∂λ."""
        occupancy = self.share * zeta
        imbalance = self._start + self._act_back @ (self._move_back @ occupancy) - occupancy
        of_q = imbalance / self.share + self.switches.alpha_q * q
        return of_q, float(1 - occupancy.sum()) if self._normalised else 0.0

    def dual_gradient(self, q: Floats, zeta: Floats, lam: float) -> Floats:
        """∂L/∂ζ per unit of each cell's share."""
        residual = self._shaping + self._move @ (self._act @ q) - q - lam
        return np.asarray(residual - self.switches.alpha_zeta * zeta)

    def _table(self, logged: Floats, ways_out: Floats, absorbed: float) -> Floats:
        table = np.zeros(self.shape)
        table[:-1, :-1], table[:-1, -1], table[-1, -1] = logged, ways_out, absorbed
        return table.ravel()

    def _actions(self, dice: Dice) -> sparse.csr_array:
        """The chance of each cell, from each state and, in a last row, from a new start."""
        chance = self._table(dice.supported, dice.leaves, dice.gamma < 1)[self.cells]
        places = self.cells // self.shape[1], np.arange(len(self.cells))
        by_state = sparse.csr_array((chance, places), shape=(self.shape[0], len(self.cells)))
        start = sparse.csr_array(np.append(dice.model.mdp.start, 0.0)[None])
        return sparse.vstack([by_state, start @ by_state], format="csr")

    def _moves(self, dice: Dice) -> sparse.csr_array:
        """The discounted chance that a cell leads to each row of `_actions`."""
        mdp = dice.model.mdp
        absorbing, new_start = mdp.n_states, mdp.n_states + 1
        extra = np.flatnonzero(self.cells % self.shape[1] == mdp.n_actions)
        # Each earlier state's extra column moves a pair one place on.
        logged = np.searchsorted(self.cells, mdp.pair + mdp.state)
        reached = np.where(mdp.terminated & mdp.restarts, new_start, mdp.successor)
        places = np.append(logged, extra), np.append(reached, np.full(len(extra), absorbing))
        chance = dice.gamma * np.append(mdp.probability, np.ones(len(extra)))
        return sparse.csr_array((chance, places), shape=(len(self.cells), new_start + 1))
