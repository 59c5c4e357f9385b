"""Boosted trees for what a network leaves unexplained, such as sharp thresholds."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from offshift.mdp.model import Floats, Numbers

DEPTH, MOST_TREES, MOST_ROWS = 3, 60, 30_000
FEWEST_ROWS = 100
# Trees are kept if they explain this share of what is left, on rows that they were not fitted to.
LEAST_GAIN = 0.005


@dataclass(frozen=True)
class Trees:
    """Nodes as plain arrays, so that they can be stored. A leaf leads to itself."""

    roots: Numbers
    feature: Numbers
    threshold: Floats
    children: Numbers
    value: Floats

    def __call__(self, inputs: NDArray[np.float32]) -> Floats:
        total = np.zeros(len(inputs))
        for first in range(0, len(inputs) * bool(len(self.roots)), 2048):
            part = inputs[first : first + 2048]
            node = np.tile(self.roots, (len(part), 1))
            for _ in range(DEPTH):
                right = np.take_along_axis(part, self.feature[node], 1) > self.threshold[node]
                node = self.children.take(2 * node + right)
            total[first : first + 2048] = self.value[node].sum(axis=1)
        return total


NO_TREES = Trees(
    np.zeros(0, int), np.zeros(0, int), np.zeros(0), np.zeros((0, 2), int), np.zeros(0)
)


def fit_trees(
    inputs: NDArray[np.float32], errors: Floats, weights: Numbers, validates: Numbers
) -> Trees:
    """Keep as many trees as help on the rows marked `validates`, which may be none."""
    fitting, validating = (
        np.flatnonzero(~validates)[:MOST_ROWS],
        np.flatnonzero(validates)[:MOST_ROWS],
    )
    if len(fitting) < FEWEST_ROWS or len(validating) < FEWEST_ROWS / 5 or not np.ptp(errors):
        return NO_TREES
    from sklearn.ensemble import HistGradientBoostingRegressor

    model = HistGradientBoostingRegressor(
        learning_rate=0.15,
        max_iter=MOST_TREES,
        max_depth=DEPTH,
        l2_regularization=20,
        max_bins=64,
        early_stopping=True,
        n_iter_no_change=6,
        tol=0,
        random_state=0,
    )
    held = {
        "X_val": inputs[validating],
        "y_val": errors[validating],
        "sample_weight_val": weights[validating],
    }
    model.fit(inputs[fitting], errors[fitting], weights[fitting], **held)
    losses = -model.validation_score_
    count = int(losses.argmin())
    return as_arrays(model, count) if losses[count] < (1 - LEAST_GAIN) * losses[0] else NO_TREES


def as_arrays(model: object, count: int) -> Trees:
    """scikit-learn can only pickle these trees, so their nodes are read, as a test checks."""
    trees = [stage[0].nodes for stage in model._predictors[:count]]  # type: ignore[attr-defined]
    sizes = [len(tree) for tree in trees]
    nodes, roots = np.concatenate(trees), np.cumsum(sizes) - sizes
    children = np.c_[nodes["left"], nodes["right"]] + np.repeat(roots, sizes)[:, None]
    children = np.where(nodes["is_leaf"][:, None], np.arange(len(nodes))[:, None], children)
    value = nodes["value"] + float(model._baseline_prediction.item()) / count  # type: ignore[attr-defined]
    return Trees(
        roots, nodes["feature_idx"].astype(np.intp), nodes["num_threshold"].copy(), children, value
    )
