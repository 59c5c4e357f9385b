"""Any scikit-learn regressor as a value model."""

import pkgutil
from collections.abc import Mapping
from typing import Any

import numpy as np

from offshift.errors import InputError
from offshift.studies.gridworld.value_models import Examples, Predictor
from offshift.worlds.gridworld import States
from offshift.worlds.gridworld_features import Features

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
    require_room(len(states), features)
    regressor = make_regressor(estimator, arguments)
    try:
        unseeded = [
            name
            for name, value in regressor.get_params().items()
            if name.endswith("random_state") and value is None
        ]
        regressor.set_params(**{name: int(rng.integers(2**31)) for name in unseeded})
        regressor.fit(features.observations(states).astype(np.float64), values.astype(np.float64))
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise InputError(f"{estimator} cannot be fitted: {error}") from error

    def predict(states: States) -> Any:
        chunks = np.split(states, range(_CHUNK_ROWS, len(states), _CHUNK_ROWS))
        return np.concatenate(
            [
                np.ravel(regressor.predict(features.observations(x).astype(np.float64)))
                for x in chunks
            ]
        )

    return predict


def make_regressor(estimator: str, arguments: Mapping[str, Any]) -> Any:
    try:
        regressor = pkgutil.resolve_name(estimator)(**arguments)
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise InputError(f"{estimator} cannot be fitted: {error}") from error
    for method in ("get_params", "set_params", "fit", "predict"):
        if not hasattr(regressor, method):
            raise InputError(f"{estimator} cannot be fitted: it has no `{method}`")
    return regressor


def require_room(rows: int, features: Features) -> None:
    if rows * features.width > MAX_INPUT_NUMBERS:
        raise InputError(
            f"{rows:,} rows of {features.kind} features are too many for a regressor. "
            f"Set max_rows to at most {MAX_INPUT_NUMBERS // features.width:,}."
        )
