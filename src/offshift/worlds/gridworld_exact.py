"""Exact play on the Gridworld. A policy is a table of one action for each state code."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from offshift.worlds.gridworld import (
    GOAL_REWARD,
    MOVE_REWARD,
    PLAYER,
    Board,
    Codes,
    States,
    is_live,
    is_possible,
    rewards,
)

ActionTable = NDArray[np.uint8]
Scores = NDArray[np.float32]
# The paper's score for a move into the wall or off the board.
BLOCKED_SCORE = -100


class Games(NamedTuple):
    """How each game ended: the reward of its last move, and its number of moves."""

    last_reward: NDArray[np.int8]
    length: NDArray[np.int16]

    @property
    def won(self) -> NDArray[np.bool_]:
        return np.equal(self.last_reward, GOAL_REWARD)

    def totals(self) -> NDArray[np.int64]:
        """Games, wins, rewards and moves, each summed."""
        games, moves = len(self.length), self.length.sum()
        paid = self.last_reward.sum() + MOVE_REWARD * (moves - games)
        return np.array([games, self.won.sum(), paid, moves])


def metrics(totals: NDArray[np.int64]) -> dict[str, float]:
    """The paper's win rate, average cumulative reward and average episode length."""
    games, wins, paid, moves = totals.tolist()
    return {"win_rate": wins / games, "acr": paid / games, "ael": moves / games, "games": games}


def score(board: Board, policy: ActionTable, max_moves: int) -> dict[str, float]:
    """Play once from every start."""
    totals = sum(games.totals() for _, games in play_all(board, policy, max_moves))
    return metrics(np.asarray(totals))


def play_all(board: Board, policy: ActionTable, max_moves: int) -> Iterator[tuple[Codes, Games]]:
    """Yield the codes of a block's starts, and their games."""
    for span, states in board.blocks():
        starts = _starts(states)
        at, length = starts.copy(), np.zeros(len(starts), np.int16)
        for running, _, reached in _walk(board, states, policy[span], max_moves):
            at[running] = reached
            length[running] += 1
        yield span.start + starts, Games(rewards(states)[at], length)


def visits(board: Board, policy: ActionTable, max_moves: int) -> NDArray[np.uint16]:
    """How often the policy acts in each state, over one game from every start."""
    table = np.zeros(board.codes, np.uint16)
    for span, states in board.blocks():
        left = [at for _, at, _ in _walk(board, states, policy[span], max_moves)]
        table[span] = np.bincount(np.concatenate(left), minlength=len(states))
    return table


def optimal_q(board: Board, states: States, gamma: float = 0.9) -> NDArray[np.float64]:
    """Q* of a block of whole layouts, (states, actions), by value iteration.

    Wherever the goal can be reached, every discount gives the same policy: a shortest path.
    """
    successors = np.arange(len(states)) + board.shifts(states)
    paid, discount = rewards(states), gamma * is_live(states)
    # From the value of wandering for ever, each sweep settles the states one move further out.
    entering = np.where(is_live(states), MOVE_REWARD / (1 - gamma), paid)
    for _ in range(board.cells):
        before, entering = entering, paid + discount * entering[successors].max(axis=0)
        if np.allclose(before, entering, rtol=0, atol=1e-12):
            break
    return np.take(entering, successors).T


def greedy_policy(board: Board, q_values: Callable[[States], NDArray[np.floating]]) -> ActionTable:
    """Take the action with the highest Q. Ties go to the first."""
    policy = np.empty(board.codes, np.uint8)
    for span, states in board.blocks():
        policy[span] = q_values(states).argmax(axis=1)
    return policy


def neighbour_policy(board: Board, values: Scores) -> ActionTable:
    """Move to the neighbouring state with the highest value. Ties go to the first action."""
    policy = np.empty(board.codes, np.uint8)
    for span, states in board.blocks():
        shifts = board.shifts(states)
        scores = values[span][np.arange(len(states)) + shifts]
        scores[shifts == 0] = BLOCKED_SCORE
        policy[span] = scores.argmax(axis=0)
    return policy


def _starts(states: States) -> Codes:
    return np.flatnonzero(is_possible(states) & is_live(states))


def _walk(
    board: Board, states: States, actions: ActionTable, max_moves: int
) -> Iterator[tuple[Codes, Codes, Codes]]:
    """At each move: which games still run, the states that they leave and those that they enter."""
    successor = np.arange(len(states)) + board.destinations(states, actions) - states[:, PLAYER]
    live, at = is_live(states), _starts(states)
    running = np.arange(len(at))
    for _ in range(max_moves):
        reached = successor[at]
        yield running, at, reached
        going = live[reached]
        running, at = running[going], reached[going]
