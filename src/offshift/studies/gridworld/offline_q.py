"""Learners that need only transitions: fitted Q-iteration, discrete CQL and behaviour cloning."""

import numpy as np

from offshift.files import Arrays
from offshift.learners.batches import batch_groups
from offshift.learners.network import Optimizer, training
from offshift.learners.q_update import q_update, td_targets
from offshift.settings.networks import OfflineQ
from offshift.studies.gridworld.board_network import BoardNetwork
from offshift.worlds.gridworld import ACTIONS, Board

COLUMNS = ("state", "action", "reward", "next_state", "terminated")


@training()
def fit_offline_q(
    board: Board, transitions: Arrays, settings: OfflineQ, gamma: float, rng: np.random.Generator
) -> BoardNetwork:
    """The paper's Algorithm 3: each iteration regresses on targets from the one before."""
    model = BoardNetwork.random(board, settings, len(ACTIONS), rng)
    optimizer = Optimizer(model.network, weight_decay=settings.weight_decay)
    for rows, updates in batch_groups(
        len(transitions["state"]), settings, settings.target_every, rng
    ):
        states, actions, rewards, next_states, ended = (transitions[name][rows] for name in COLUMNS)
        inputs = model.inputs(board.decode(states))
        taken = model.tensor(actions[:, None].astype(np.int64))
        targets = model.tensor(rewards[:, None].astype(np.float32))
        if settings.td_weight:
            discounts = model.tensor(np.float32(gamma) * ~ended[:, None])
            next_inputs = model.inputs(board.decode(next_states))
            targets = td_targets(model.network, next_inputs, targets, discounts)
        for part, rate in updates:
            q_update(
                optimizer,
                inputs[part],
                taken[part],
                targets[part],
                rate,
                td_weight=settings.td_weight,
                imitation_weight=settings.imitation_weight,
            )
    model.network.check_finite()
    return model
