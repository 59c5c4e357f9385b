"""Any scikit-learn regressor as a value model."""

import pkgutil
from collections.abc import Mapping
from typing import Any

import numpy as np

from offshift.errors import InputError
from offshift.studies.gridworld.features import Features
from offshift.studies.gridworld.value_models import Examples, Predictor
from offshift.worlds.gridworld import States

# One-hot features are expanded in full, for regressors that refuse sparse input.
MAX_INPUT_NUMBERS = 150_000_000
_CHUNK_ROWS = 8192


def fit_regressor(
    examples: Examples,
    features: Features,
    estimator: str,
    arguments: Mapping[str, Any],
    rng: np.random.Generator,
) -> Predictor:
    """Fit the class that a dotted name gives, seeding any `random_state` left unset."""
    states, values = examples
    if len(states) * features.width > MAX_INPUT_NUMBERS:
        raise InputError(
            f"{estimator}: {len(states):,} rows of {features.kind} features are too many. "
            f"Set max_rows to at most {MAX_INPUT_NUMBERS // features.width:,}."
        )
    try:
        regressor = pkgutil.resolve_name(estimator)(**arguments)
        unseeded = [
            name
            for name, value in regressor.get_params().items()
            if name.endswith("random_state") and value is None
        ]
        regressor.set_params(**{name: int(rng.integers(2**31)) for name in unseeded})
        regressor.fit(features.dense(states), values.astype(np.float64))
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise InputError(f"{estimator} cannot be fitted: {error}") from error

    def predict(states: States) -> Any:
        chunks = np.split(states, range(_CHUNK_ROWS, len(states), _CHUNK_ROWS))
        return np.concatenate([np.ravel(regressor.predict(features.dense(x))) for x in chunks])

    return predict
