"""A perceptron that regresses a state's value: the paper's Algorithm 4."""

import numpy as np

from offshift.learners.examples import inputs_by_row
from offshift.learners.fitting import fit_network
from offshift.learners.losses import squared_error
from offshift.learners.network_policy import NetworkPolicy
from offshift.settings.networks import Mlp
from offshift.studies.gridworld.value_models import Examples, Predictor
from offshift.worlds.gridworld import Board
from offshift.worlds.gridworld_features import Features

_UPDATES_PER_DRAW = 32


def fit_mlp(board: Board, examples: Examples, settings: Mlp, rng: np.random.Generator) -> Predictor:
    states, values = examples
    model = NetworkPolicy.untrained(Features(board, settings.features), 1, settings, rng)
    inputs_of = inputs_by_row(model, states)
    fit_network(
        model.network,
        squared_error,
        lambda rows: (inputs_of(rows), values[rows, None]),
        rows=len(values),
        group=_UPDATES_PER_DRAW,
        settings=settings,
        rng=rng,
    )
    return lambda states: model.q_values(states)[:, 0]
