"""Choose each start's point of the grid."""

from collections import defaultdict

import numpy as np

from offshift.files import Row


def best_points(tuning: list[Row]) -> dict[str, tuple[float, float]]:
    """The learning rate and ε with the highest mean value over a run; of equals, the first."""
    totals: dict[str, dict[tuple[float, float], float]] = defaultdict(lambda: defaultdict(float))
    for run in tuning:
        mean = np.trapezoid(run["values"], run["steps"]) / run["steps"][-1]
        totals[run["start"]][run["learning_rate"], run["epsilon"]] += round(float(mean), 9)
    return {start: max(points, key=points.__getitem__) for start, points in totals.items()}
