"""Each loss, as its gradient with respect to a network's outputs. Tests hold each to autograd.

A loss is a mean over a batch's states of a sum over their actions, weighted by `shares`,
(rows, actions). For one transition the shares are one-hot. For all the transitions of a state
they are its action frequencies, which gives the same loss on average and a far steadier gradient.
"""

import torch
from torch import Tensor


def td_targets(next_values: Tensor, rewards: Tensor, discounts: Tensor) -> Tensor:
    """r + γ V(s′). `discounts` is γ, or 0 where the episode ended."""
    return torch.addcmul(rewards, discounts, next_values)


def widened(targets: Tensor, q: Tensor, values: Tensor, widening: float) -> Tensor:
    """Advantage learning (Bellemare et al., 2016): target − widening · (V(s) − Q(s, a)).

    The best actions and their values stay, and each other's gap grows by 1 / (1 − widening).
    A network's errors then reorder fewer actions, and inflate fewer maxima.
    """
    return torch.add(targets, q - values, alpha=widening)


def squared_error(outputs: Tensor, targets: Tensor) -> Tensor:
    return (outputs - targets).mul_(2 / len(outputs))


def expectile_error(values: Tensor, shares: Tensor, q: Tensor, expectile: float) -> Tensor:
    """(V(s) − Q(s, a))², weighted by `expectile` where Q is higher and by the rest where not."""
    weights = torch.where(values < q, expectile, 1 - expectile).mul_(shares)
    return squared_error(values, q).mul_(weights).sum(1, keepdim=True)


def q_loss(
    q: Tensor,
    shares: Tensor,
    targets: Tensor,
    td_weight: float = 1.0,
    imitation_weight: float = 0.0,
) -> Tensor:
    """td_weight · (Q(s, a) − target)² + imitation_weight · (logsumexp Q(s, ·) − Q(s, a))

    The second term is CQL's penalty (Kumar et al., 2020), and alone is a cross-entropy.
    """
    pull = (q - targets).mul_(2 * td_weight / len(q))
    if not imitation_weight:
        return pull.mul_(shares)
    weight = imitation_weight / len(q)
    return _softmax(q).mul(weight).addcmul_(shares, pull.sub_(weight))


def cross_entropy(logits: Tensor, shares: Tensor) -> Tensor:
    """−log softmax(logits)[a]. The shares need not sum to 1."""
    return _softmax(logits).mul(shares.sum(1, keepdim=True)).sub_(shares).div_(len(logits))


def _softmax(scores: Tensor) -> Tensor:
    # Along a long axis it is several times faster than along a few actions.
    return scores.T.softmax(0).T
