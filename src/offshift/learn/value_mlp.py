"""A perceptron that regresses a state's value: the paper's Algorithm 4."""

import numpy as np

from offshift.learn.batches import batch_groups
from offshift.learn.board_network import BoardNetwork
from offshift.learn.network import Learner, training
from offshift.learn.value_models import Examples, Predictor
from offshift.settings.networks import Mlp
from offshift.worlds.gridworld import Board

_UPDATES_PER_DRAW = 32


@training()
def fit_mlp(board: Board, examples: Examples, settings: Mlp, rng: np.random.Generator) -> Predictor:
    states, values = examples
    model = BoardNetwork.random(board, settings, 1, rng)
    learner = Learner(model.network, weight_decay=settings.weight_decay)
    for rows, updates in batch_groups(len(values), settings, _UPDATES_PER_DRAW, rng):
        inputs, targets = model.inputs(states.take(rows, axis=0)), model.tensor(values[rows, None])
        for part, rate in updates:
            errors = learner.forward(inputs[part]).sub_(targets[part])
            learner.step(errors.mul_(2 / settings.batch), rate)
    model.network.check_finite()
    return lambda states: model(states)[:, 0]
