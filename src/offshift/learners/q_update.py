"""The update that DQN, fitted Q-iteration, CQL and behaviour cloning share."""

import torch
from torch import Tensor

from offshift.learners.network import Network, Optimizer


def td_targets(network: Network, next_inputs: Tensor, rewards: Tensor, discounts: Tensor) -> Tensor:
    """r + γ max Q(s′, ·). `discounts` is γ, or 0 where the game ended. Columns are (rows, 1)."""
    return torch.addcmul(rewards, discounts, network(next_inputs).amax(1, keepdim=True))


def q_update(
    optimizer: Optimizer,
    inputs: Tensor,
    actions: Tensor,
    targets: Tensor,
    learning_rate: float,
    *,
    td_weight: float = 1.0,
    imitation_weight: float = 0.0,
) -> Tensor:
    """Descend the batch's mean of two terms, and return its TD errors.

        td_weight · (Q(s, a) − target)² + imitation_weight · (logsumexp Q(s, ·) − Q(s, a))

    The second is CQL's penalty (Kumar et al., 2020). Alone, it is behaviour cloning's
    cross-entropy. `actions` and `targets` are (rows, 1).
    """
    q = optimizer.forward(inputs)
    errors = q.gather(1, actions).sub_(targets)
    taken = errors * (2 * td_weight / len(q))
    if imitation_weight:
        # Softmax along a long axis is several times faster than along four actions.
        gradient = q.T.softmax(0).T.mul(imitation_weight / len(q))
        taken -= imitation_weight / len(q)
    else:
        gradient = torch.zeros_like(q)
    optimizer.step(gradient.scatter_add_(1, actions, taken), learning_rate)
    return errors
