"""A dataset's rows as the columns that losses take."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from offshift.datasets.dataset import Dataset
from offshift.datasets.empirical import count_log
from offshift.learners.losses import td_targets
from offshift.learners.network_policy import NetworkPolicy
from offshift.mdp.model import Indices
from offshift.worlds.observers import Numbered

# From the outputs in some states to those states' values, (rows, 1).
ValueOf = Callable[[Tensor], Tensor]


class Examples(NamedTuple):
    """Some states' inputs and action shares. The rest is computed only if it is called.

    Attributes:
        inputs: For the network.
        shares: Of each action, (rows, actions).
        outputs: What the network now gives for them.
        targets: Each action's scaled reward plus the discounted value of what it led to.
    """

    inputs: Tensor
    shares: Tensor
    outputs: Callable[[], Tensor]
    targets: Callable[[ValueOf], Tensor]


def examples_of(data: Dataset, model: NetworkPolicy) -> Callable[[Indices], Examples]:
    """From a table of states, a row stands for all the rows of its state."""
    return (_pooled if isinstance(data.observer, Numbered) else _single)(data, model)


def _single(data: Dataset, model: NetworkPolicy) -> Callable[[Indices], Examples]:
    log, network = data.transitions, model.network
    one_hot = np.eye(data.n_actions, dtype=np.float32)

    def examples(rows: Indices) -> Examples:
        def targets(value_of: ValueOf) -> Tensor:
            ahead = value_of(network(model.inputs(log.next_state.take(rows, axis=0))))
            rewards = (log.reward[rows, None] * model.reward_scale).astype(np.float32)
            discounts = np.float32(data.gamma) * ~log.terminated[rows, None]
            return td_targets(ahead, network.tensor(rewards), network.tensor(discounts))

        inputs = model.inputs(log.state.take(rows, axis=0))
        shares = network.tensor(one_hot.take(log.action[rows], axis=0))
        return Examples(inputs, shares, lambda: network(inputs), targets)

    return examples


def _pooled(data: Dataset, model: NetworkPolicy) -> Callable[[Indices], Examples]:
    (log, states, _), network = data.counted(), model.network
    counted = count_log(log, (len(states), data.n_actions), start=np.zeros(len(states)))
    inputs, shares = model.inputs(states), network.tensor(counted.behavior.astype(np.float32))

    def examples(rows: Indices) -> Examples:
        chosen, outputs = network.tensor(log.state[rows]), network(inputs)

        def of_chosen(table: Tensor) -> Tensor:
            return torch.index_select(table, 0, chosen)

        def targets(value_of: ValueOf) -> Tensor:
            values = np.append(value_of(outputs).cpu().numpy(), 0) / model.reward_scale
            backed_up = counted.mdp.backup(values, data.gamma) * model.reward_scale
            return of_chosen(network.tensor(backed_up.astype(np.float32)))

        return Examples(of_chosen(inputs), of_chosen(shares), lambda: of_chosen(outputs), targets)

    return examples
