"""A perceptron that regresses a state's value: the paper's Algorithm 4."""

import numpy as np

from offshift.learners.batches import batch_groups
from offshift.learners.network import Optimizer, training
from offshift.settings.networks import Mlp
from offshift.studies.gridworld.board_network import BoardNetwork
from offshift.studies.gridworld.value_models import Examples, Predictor
from offshift.worlds.gridworld import Board

_UPDATES_PER_DRAW = 32


@training()
def fit_mlp(board: Board, examples: Examples, settings: Mlp, rng: np.random.Generator) -> Predictor:
    states, values = examples
    model = BoardNetwork.random(board, settings, 1, rng)
    optimizer = Optimizer(model.network, weight_decay=settings.weight_decay)
    for rows, updates in batch_groups(len(values), settings, _UPDATES_PER_DRAW, rng):
        inputs, targets = model.inputs(states.take(rows, axis=0)), model.tensor(values[rows, None])
        for part, rate in updates:
            errors = optimizer.forward(inputs[part]).sub_(targets[part])
            optimizer.step(errors.mul_(2 / settings.batch), rate)
    model.network.check_finite()
    return lambda states: model(states)[:, 0]
