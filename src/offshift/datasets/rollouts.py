"""Make logs by playing a policy in a known model."""

import numpy as np

from offshift.datasets.transitions import Transitions
from offshift.mdp.model import Flags, Floats, Indices, TabularMDP
from offshift.mdp.policies import with_exploration
from offshift.mdp.sampling import CategoricalSampler, Simulator


class Player:
    """One policy in one model, playing many games side by side."""

    def __init__(self, mdp: TabularMDP, policy: Floats, *, propensities: bool = True) -> None:
        """With `propensities`, the logs record `behavior_prob`."""
        self._propensities = propensities
        self._mdp = mdp
        self._policy = policy
        self._simulator = Simulator(mdp)
        self._pairs = CategoricalSampler(np.arange(policy.size) // mdp.n_actions, policy.ravel())

    def trajectories(self, count: int, steps: int, rng: np.random.Generator) -> Transitions:
        """Play a fixed number of steps, starting again after each ending, as the thesis does.

        Each new start opens a new `episode`, and a trajectory's last step is `truncated`.
        """
        mdp = self._mdp
        outcomes = np.empty((steps, count), dtype=np.intp)
        state = self._simulator.starts(rng.random(count))
        for step in range(steps):
            outcomes[step] = outcome = self._step(state, rng)
            state = mdp.next_state[outcome]
            ended = np.flatnonzero(mdp.terminated[outcome])
            state[ended] = self._simulator.starts(rng.random(len(ended)))
        truncated = np.zeros((count, steps), dtype=bool)
        truncated[:, -1] = True
        return self._log(outcomes.T.ravel(), truncated.ravel())

    def episodes(self, count: int, max_steps: int, rng: np.random.Generator) -> Transitions:
        """Play whole episodes, cutting off any that reach `max_steps`."""
        mdp = self._mdp
        games, state = np.arange(count), self._simulator.starts(rng.random(count))
        lengths = np.zeros(count, dtype=np.intp)
        played: list[tuple[Indices, Indices]] = []
        while games.size and len(played) < max_steps:
            outcome = self._step(state, rng)
            played.append((games, outcome))
            lengths[games] += 1
            live = ~mdp.terminated[outcome]
            games, state = games[live], mdp.next_state[outcome[live]]
        first = np.cumsum(lengths) - lengths
        outcomes = np.empty(lengths.sum(), dtype=np.intp)
        for step, (players, outcome) in enumerate(played):
            outcomes[first[players] + step] = outcome
        truncated = np.zeros(len(outcomes), dtype=bool)
        truncated[first[games] + max_steps - 1] = True
        return self._log(outcomes, truncated)

    def _step(self, state: Indices, rng: np.random.Generator) -> Indices:
        for_action, for_outcome = rng.random((2, len(state)))
        return self._simulator.outcomes(self._pairs.draw(state, for_action), for_outcome)

    def _log(self, outcomes: Indices, truncated: Flags) -> Transitions:
        mdp = self._mdp
        terminated, pair, state = mdp.terminated[outcomes], mdp.pair[outcomes], mdp.state[outcomes]
        opens = np.append(True, (terminated | truncated)[:-1])
        episode = np.cumsum(opens) - 1
        return Transitions(
            episode=episode,
            step=np.arange(len(outcomes)) - np.flatnonzero(opens)[episode],
            state=state,
            action=pair - state * mdp.n_actions,
            reward=mdp.reward[outcomes],
            next_state=mdp.next_state[outcomes],
            terminated=terminated,
            truncated=truncated,
            behavior_prob=self._policy.ravel()[pair] if self._propensities else None,
        )


def logging_player(
    mdp: TabularMDP, target: Floats, epsilon: float, alpha: float, *, propensities: bool = True
) -> Player:
    """The thesis's behaviour: the target, but a uniform action with probability ε · (1 - α)."""
    return Player(mdp, with_exploration(target, epsilon * (1 - alpha)), propensities=propensities)
