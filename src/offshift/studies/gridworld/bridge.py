"""The paper's dataset bridge (Figure 10), between Q rows and transitions.

In a transition, a state is its code.
"""

from collections.abc import Iterable, Iterator
from dataclasses import MISSING, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from offshift.datasets.dataset import Dataset
from offshift.datasets.transitions import Transitions
from offshift.errors import InputError
from offshift.files import Arrays
from offshift.parquet import read_sample, take
from offshift.studies.gridworld.q_rows import (
    QFunction,
    log_blocks,
    q_of,
    q_rows,
    states_of,
    whole_log,
)
from offshift.worlds.gridworld import ACTIONS, Board, States, is_live, rewards
from offshift.worlds.gridworld_exact import greedy_policy
from offshift.worlds.gridworld_features import Features
from offshift.worlds.policy import Policy

NO_ACTION = -1


def to_transitions(board: Board, blocks: Iterable[Arrays]) -> Iterator[Arrays]:
    """From Q rows to (s, a, r, s′, a′).

    A log gives the moves that were played. Other rows give all four moves, each as an episode of
    one step, with a′ greedy in the row of s′.
    """
    log, blocks = whole_log(blocks)
    if log is not None:
        yield from log_blocks(_played_moves(board, take(log, is_live(states_of(log)))))
        return
    episodes = 0
    for rows in blocks:
        if "q_current" in rows:
            raise InputError(
                "A preprocessed file has no Q rows to turn into transitions. "
                "Name a raw file, or set gridworld.learners to []."
            )
        moves = _all_moves(board, rows, episodes)
        episodes += len(moves["episode"])
        yield moves


def to_q_rows(
    board: Board, transitions: Iterable[Arrays], q_function: QFunction
) -> Iterator[Arrays]:
    """From transitions, through a learned Q, to one row for each state that they touch."""
    touched = np.zeros(board.codes, bool)
    for block in transitions:
        touched[block["state"]] = touched[block["next_state"]] = True
    for span, states in board.blocks():
        if len(states := states[touched[span]]):
            yield q_rows(states, q_function(states))


def sample_dataset(
    path: str, features: Features, gamma: float, max_rows: int, rng: np.random.Generator
) -> Dataset:
    """Stored transitions as a learner gets them, or a random `max_rows` of them."""
    columns = [field.name for field in fields(Transitions) if field.default is MISSING]
    log = Transitions(**read_sample(path, columns, max_rows, rng))
    return Dataset(log, features, len(ACTIONS), gamma)


def action_table(features: Features, policy: Policy) -> NDArray[np.uint8]:
    """The likeliest action in each state, which is how this study plays any policy."""
    board = features.board
    return greedy_policy(board, lambda states: policy.at(board.encode(states)))


def _played_moves(board: Board, log: Arrays) -> Arrays:
    episode, actions = log["episode"], log["action"].astype(np.int8)
    position = np.arange(len(episode))
    begins = np.r_[True, episode[1:] != episode[:-1]]
    step = position - np.maximum.accumulate(position * begins)
    next_actions = np.where(np.roll(begins, -1), NO_ACTION, np.roll(actions, -1))
    return _moves(board, states_of(log), actions, next_actions, episode, step, np.roll(begins, -1))


def _all_moves(board: Board, rows: Arrays, first_episode: int) -> Arrays:
    states = states_of(rows)
    codes = board.encode(states)
    greedy = np.full(board.block_length, NO_ACTION)
    greedy[codes % board.block_length] = q_of(rows).argmax(axis=0)
    states = states[is_live(states)].repeat(len(ACTIONS), axis=0)
    position = np.arange(len(states))
    actions = position % len(ACTIONS)
    next_actions = greedy[board.encode(board.move(states, actions)) % board.block_length]
    last = np.ones(len(states), bool)
    return _moves(
        board, states, actions, next_actions, first_episode + position, 0 * position, last
    )


def _moves(
    board: Board,
    states: States,
    actions: NDArray[Any],
    next_actions: NDArray[Any],
    episode: NDArray[Any],
    step: NDArray[Any],
    last_of_episode: NDArray[np.bool_],
) -> Arrays:
    reached = board.move(states, actions)
    live = is_live(reached)
    return Transitions(
        episode=episode.astype(np.int32),
        step=step.astype(np.int32),
        state=board.encode(states).astype(np.int32),
        action=actions.astype(np.int8),
        reward=rewards(reached).astype(np.float32),
        next_state=board.encode(reached).astype(np.int32),
        terminated=~live,
        truncated=live & last_of_episode,
        next_action=np.where(live, next_actions, NO_ACTION).astype(np.int8),
    ).columns()
