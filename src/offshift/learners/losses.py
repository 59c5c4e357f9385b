"""Each loss, as its gradient with respect to a network's outputs.

A loss is the mean over a batch. Outputs are (rows, outputs), and every other column is (rows, 1).
Tests hold each to autograd.
"""

import torch
from torch import Tensor


def td_targets(next_values: Tensor, rewards: Tensor, discounts: Tensor) -> Tensor:
    """r + γ V(s′). `discounts` is γ, or 0 where the episode ended."""
    return torch.addcmul(rewards, discounts, next_values)


def squared_error(outputs: Tensor, targets: Tensor) -> Tensor:
    return (outputs - targets).mul_(2 / len(outputs))


def expectile_error(outputs: Tensor, targets: Tensor, expectile: float) -> Tensor:
    """Squared error weighted by `expectile` below the target, and by the rest above it."""
    return squared_error(outputs, targets).mul_(
        torch.where(outputs < targets, expectile, 1 - expectile)
    )


def q_loss(
    q: Tensor,
    actions: Tensor,
    targets: Tensor,
    td_weight: float = 1.0,
    imitation_weight: float = 0.0,
) -> Tensor:
    """td_weight · (Q(s, a) − target)² + imitation_weight · (logsumexp Q(s, ·) − Q(s, a))

    The second term is CQL's penalty (Kumar et al., 2020), and is a cross-entropy.
    """
    if imitation_weight:
        gradient = _softmax(q).mul(imitation_weight / len(q))
    else:
        gradient = torch.zeros_like(q)
    taken = q.gather(1, actions).sub_(targets).mul_(2 * td_weight / len(q))
    if imitation_weight:
        taken -= imitation_weight / len(q)
    return gradient.scatter_add_(1, actions, taken)


def cross_entropy(logits: Tensor, actions: Tensor, weights: Tensor) -> Tensor:
    """−weight · log softmax(logits)[a]"""
    weights = weights / len(logits)
    return _softmax(logits).mul(weights).scatter_add_(1, actions, weights.neg_())


def _softmax(scores: Tensor) -> Tensor:
    # Along a long axis it is several times faster than along a few actions.
    return scores.T.softmax(0).T
