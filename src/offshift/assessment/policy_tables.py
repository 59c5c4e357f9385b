"""The improved policy and its Q table, in the user's labels and in stored form."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from offshift.assessment.coverage import live_states
from offshift.assessment.improvement import Improvement
from offshift.estimators.estimate import Estimate
from offshift.files import load_arrays, save_arrays
from offshift.readers.policy_files import labelled
from offshift.readers.user_log import UserLog


def policy_table(log: UserLog, improvement: Improvement) -> pd.DataFrame:
    return labelled(log, np.nonzero(improvement.policy), probability=improvement.policy)


def q_table(log: UserLog, improvement: Improvement) -> pd.DataFrame:
    """Every action of every state that is not terminal, with the rows behind its value."""
    pairs = np.nonzero(np.broadcast_to(live_states(log)[:, None], improvement.q_table.shape))
    return labelled(log, pairs, q=improvement.q_table, rows=log.model.counts)


def save_improvement(
    path: str | Path, improvement: Improvement, *, settings: Mapping[str, Any]
) -> None:
    estimate = json.dumps(asdict(improvement.estimate))
    save_arrays(path, vars(improvement) | {"estimate": estimate}, settings=settings)


def load_improvement(path: str | Path) -> Improvement:
    stored = load_arrays(path)
    estimate = Estimate(**json.loads(str(stored["estimate"])))
    return Improvement(stored["policy"], stored["q_table"], estimate)
