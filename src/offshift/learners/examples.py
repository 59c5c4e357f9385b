"""A dataset's rows as the columns that losses take."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from offshift.datasets.dataset import Dataset
from offshift.datasets.empirical import count_log
from offshift.learners.kernels import Singles
from offshift.learners.losses import td_targets
from offshift.learners.network import Inputs
from offshift.learners.network_policy import NetworkPolicy
from offshift.mdp.model import Indices
from offshift.worlds.observers import Numbered, States
from offshift.worlds.policy import Policy

# From the outputs in some states to those states' values, (rows, 1).
ValueOf = Callable[[Singles], Singles]
_MOST_KEPT = 2_000_000


class Examples(NamedTuple):
    """Some states' inputs and action shares. The rest is computed only if it is called.

    Attributes:
        inputs: For the network.
        shares: Of each action, (rows, actions).
        outputs: What the network now gives for them.
        targets: Each action's scaled reward plus the discounted value of what it led to.
    """

    inputs: Inputs
    shares: Singles
    outputs: Callable[[], Singles]
    targets: Callable[[ValueOf], Singles]


def examples_of(
    data: Dataset, model: NetworkPolicy, target: Policy | None = None
) -> Callable[[Indices], Examples]:
    """From a table of states, a row stands for all the rows of its state.

    With a `target`, the outputs that `targets` takes values from come weighted by its chances.
    """
    return (_pooled if isinstance(data.observer, Numbered) else _single)(data, model, target)


def inputs_by_row(model: NetworkPolicy, states: States) -> Callable[[Indices], Inputs]:
    """A fit draws each row many times, so inputs are made once where there is room."""
    if states.size > _MOST_KEPT:
        return lambda rows: model.inputs(states.take(rows, axis=0))
    return partial(model.inputs(states).take, axis=0)


def _single(
    data: Dataset, model: NetworkPolicy, target: Policy | None
) -> Callable[[Indices], Examples]:
    log, network = data.transitions, model.network
    chances = target.at(log.next_state).astype(np.float32) if target else None
    one_hot = np.eye(data.n_actions, dtype=np.float32)
    inputs_of, next_inputs_of = (
        inputs_by_row(model, log.state),
        inputs_by_row(model, log.next_state),
    )

    def examples(rows: Indices) -> Examples:
        def targets(value_of: ValueOf) -> Singles:
            outputs = network(next_inputs_of(rows))
            ahead = value_of(outputs if chances is None else outputs * chances.take(rows, axis=0))
            rewards = (log.reward[rows, None] * model.reward_scale).astype(np.float32)
            discounts = np.float32(data.gamma) * ~log.terminated[rows, None]
            return td_targets(ahead, rewards, discounts)

        inputs = inputs_of(rows)
        shares = one_hot.take(log.action[rows], axis=0)
        return Examples(inputs, shares, lambda: network(inputs), targets)

    return examples


def _pooled(
    data: Dataset, model: NetworkPolicy, target: Policy | None
) -> Callable[[Indices], Examples]:
    (log, states, _), network = data.counted(), model.network
    counted = count_log(log, (len(states), data.n_actions), start=np.zeros(len(states)))
    inputs, shares = model.inputs(states), counted.behavior.astype(np.float32)
    chances = target.at(states).astype(np.float32) if target else np.float32(1)

    def examples(rows: Indices) -> Examples:
        chosen, outputs = log.state[rows], network(inputs)

        def of_chosen(table: Singles) -> Singles:
            return table.take(chosen, axis=0)

        def targets(value_of: ValueOf) -> Singles:
            values = np.append(value_of(outputs * chances), 0) / model.reward_scale
            backed_up = counted.mdp.backup(values, data.gamma) * model.reward_scale
            return of_chosen(backed_up.astype(np.float32))

        return Examples(of_chosen(inputs), of_chosen(shares), lambda: of_chosen(outputs), targets)

    return examples
