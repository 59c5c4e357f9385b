"""Fit a built-in learner to a user's log."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from offshift.assessment.advice import Advice, Names, TableAdvice
from offshift.assessment.measured_advice import NetworkAdvice
from offshift.datasets.dataset import Dataset
from offshift.datasets.encoding import Encoding
from offshift.datasets.measured_log import MOST_ENCODED_ROWS
from offshift.datasets.transitions import Transitions
from offshift.datasets.units import Units
from offshift.errors import NotApplicable
from offshift.learners.learner import fit
from offshift.learners.network_policy import NetworkPolicy
from offshift.learners.safe_improvement import KEEP
from offshift.mdp.model import Floats, Indices
from offshift.parquet import take
from offshift.readers.policy_files import UserPolicy
from offshift.readers.user_log import UserLog
from offshift.settings.methods import trains_network
from offshift.worlds.observers import Measured, Numbered

# A network has a row of weights for each label.
MOST_LABELS = 5000
MOST_ROWS = 500_000
# Real logs are small and noisy, and a larger network would memorise them.
TRAINING = {"hidden": [32, 32], "updates": 1500, "target_every": 10, "weight_decay": 1}


class Learned(NamedTuple):
    """`choose` gives some states' actions, or `KEEP` in those that training never showed."""

    name: str
    advice: Advice
    choose: Callable[[Indices], Indices]

    def policy_on(self, log: UserLog) -> UserPolicy:
        def at(states: Indices, _: Indices) -> Floats:
            choice = self.choose(states)[:, None]
            chosen = 1.0 * (choice == np.arange(len(log.actions)))
            return (
                chosen
                if log.measured
                else np.where(choice == KEEP, log.frequencies[states], chosen)
            )

        return UserPolicy(self.name, at, unchanged=lambda states, _: self.choose(states) == KEEP)


def learn(name: str, training: UserLog, whole: UserLog, gamma: float) -> Learned:
    """Fit to `training`, which is a part of `whole`."""
    rng = Units(training.rows).rng()
    names, rows = (
        replace(Names.of(whole), learned_from=whole.fingerprint),
        _drawn(training.rows, rng),
    )
    (n_states, n_actions), arguments = whole.shape, TRAINING if trains_network(name) else {}
    legal = np.ones(whole.shape, bool) if whole.legal is None else whole.legal
    if whole.measured:
        assert whole.features
        values = whole.features.values
        encoding = Encoding.fitted(
            values[rng.permutation(rows.state)[:MOST_ENCODED_ROWS]], whole.features.is_category
        )
        inputs = encoding.inputs(values)
        rows = replace(rows, state=inputs[rows.state], next_state=inputs[rows.next_state])
        data = Dataset(rows, Measured.unscaled(inputs.shape[1]), n_actions, gamma)
        network = fit(data, name, rng, **arguments)
        assert isinstance(network, NetworkPolicy)
        advice = NetworkAdvice(names, whole.features.columns, encoding, network)
        return Learned(
            name, advice, lambda states: network.best_legal(inputs[states], legal[states])
        )
    if trains_network(name) and n_states > MOST_LABELS:
        raise NotApplicable(f"A network takes at most {MOST_LABELS:,} labelled states.")
    data = Dataset(rows, Numbered.one_hot(n_states), n_actions, gamma, starts=rows.state)
    policy, every = fit(data, name, rng, **arguments), np.arange(n_states)
    if isinstance(policy, NetworkPolicy):
        choice = policy.best_legal(every, legal)
    else:
        choice = policy.at(every).argmax(axis=1)
    choice = np.where(np.isin(every, rows.state), choice, KEEP)
    return Learned(
        name, TableAdvice(names, whole.states, choice[None], whole.frequencies), choice.take
    )


def _drawn(rows: Transitions, rng: np.random.Generator) -> Transitions:
    """Learners count each row once, so repeats and weights become chances of being drawn."""
    if rows.count is None and rows.weight is None:
        return rows
    drawn = np.sort(rng.choice(len(rows), MOST_ROWS, p=rows.mass / rows.mass.sum()))
    return Transitions(**take(replace(rows, count=None, weight=None).columns(), drawn))
