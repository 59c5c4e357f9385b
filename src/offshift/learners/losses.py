"""Each loss, as its gradient with respect to a network's outputs. Tests hold each to autograd.

A loss is a mean over a batch's states of a sum over their actions, weighted by `shares`,
(rows, actions). For one transition the shares are one-hot. For all the transitions of a state
they are its action frequencies, which gives the same loss on average and a far steadier gradient.

Array libraries are slow along so few actions, so what every update runs is compiled.
"""

import numpy as np

from offshift.learners.kernels import ANY_MATRIX, NUMBER, Singles, kernel


def td_targets(next_values: Singles, rewards: Singles, discounts: Singles) -> Singles:
    """r + γ V(s′). `discounts` is γ, or 0 where the episode ended."""
    return rewards + discounts * next_values


def widened(targets: Singles, q: Singles, values: Singles, widening: float) -> Singles:
    """Advantage learning (Bellemare et al., 2016): target − widening · (V(s) − Q(s, a)).

    The best actions and their values stay, and each other's gap grows by 1 / (1 − widening).
    A network's errors then reorder fewer actions, and inflate fewer maxima.
    """
    return targets + widening * (q - values)


def squared_error(outputs: Singles, targets: Singles) -> Singles:
    return (outputs - targets) * (2 / len(outputs))


def expectile_error(values: Singles, shares: Singles, q: Singles, expectile: float) -> Singles:
    """(V(s) − Q(s, a))², weighted by `expectile` where Q is higher and by the rest where not."""
    weights = np.where(values < q, np.float32(expectile), np.float32(1 - expectile))
    return np.asarray(np.einsum("ra,ra,ra->r", squared_error(values, q), weights, shares)[:, None])


@kernel(ANY_MATRIX)
def highest(scores: Singles) -> Singles:
    """Each row's maximum, (rows, 1)."""
    best = np.empty((len(scores), 1), np.float32)
    for row in range(len(scores)):
        top = scores[row, 0]
        for action in range(1, scores.shape[1]):
            top = max(top, scores[row, action])
        best[row, 0] = top
    return best


@kernel(ANY_MATRIX, ANY_MATRIX)
def cross_entropy(logits: Singles, shares: Singles) -> Singles:
    """−log softmax(logits)[a]. The shares need not sum to 1."""
    (rows, actions), top = logits.shape, highest(logits)
    gradient, mean = np.empty((rows, actions), np.float32), np.float32(1 / rows)
    for row in range(rows):
        odds = weight = np.float32(0)
        for action in range(actions):
            gradient[row, action] = np.exp(logits[row, action] - top[row, 0])
            odds += gradient[row, action]
            weight += shares[row, action]
        scale = weight / odds
        for action in range(actions):
            gradient[row, action] = (gradient[row, action] * scale - shares[row, action]) * mean
    return gradient


@kernel(ANY_MATRIX, ANY_MATRIX, ANY_MATRIX, NUMBER, NUMBER)
def q_loss(
    q: Singles, shares: Singles, targets: Singles, td_weight: float, imitation_weight: float
) -> Singles:
    """td_weight · (Q(s, a) − target)² + imitation_weight · (logsumexp Q(s, ·) − Q(s, a))

    The second term is CQL's penalty (Kumar et al., 2020). A row has one target, or one an action.
    """
    gradient = cross_entropy(q, shares) if imitation_weight else np.zeros(q.shape, np.float32)
    pull, last = np.float32(2 * td_weight / len(q)), targets.shape[1] - 1
    for row in range(len(q)):
        for action in range(q.shape[1]):
            error = q[row, action] - targets[row, min(action, last)]
            penalty = imitation_weight * gradient[row, action]
            gradient[row, action] = pull * shares[row, action] * error + penalty
    return gradient


def td_error(q: Singles, shares: Singles, targets: Singles) -> Singles:
    return q_loss(q, shares, targets, 1.0, 0.0)
