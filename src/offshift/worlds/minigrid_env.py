"""The same game in MiniGrid: `gymnasium.make("offshift.worlds.minigrid_env:MiniGridworld-v0")`.

MiniGrid decides every move and ending, so it is an independent check on the custom board.
"""

from typing import Any

import gymnasium
import numpy as np
from minigrid.core.actions import Actions
from minigrid.core.constants import DIR_TO_VEC
from minigrid.core.mission import MissionSpace
from minigrid.core.world_object import Goal, Lava, Wall
from minigrid.minigrid_env import MiniGridEnv

from offshift.worlds.gridworld import GOAL_REWARD, MOVE_REWARD, PIT_REWARD, STEPS, Board, States
from offshift.worlds.gridworld_env import choose_starts, game_spaces
from offshift.worlds.gridworld_exact import ActionTable, Games, metrics, play_all

_HEADINGS = [[(y, x) for x, y in DIR_TO_VEC].index(step) for step in STEPS]
_REWARDS = {Goal: GOAL_REWARD, Lava: PIT_REWARD}


class MiniGridworldEnv(MiniGridEnv):
    """Four absolute moves and the paper's rewards, inside a ring of walls."""

    def __init__(self, size: int = 4, max_moves: int = 16, render_mode: str | None = None):
        super().__init__(
            MissionSpace(lambda: "reach the goal and avoid the lava"),
            grid_size=size + 2,
            max_steps=max_moves,
            render_mode=render_mode,
            highlight=False,
        )
        self.board = Board(size)
        self.observation_space, self.action_space = game_spaces(self.board)
        # Building the walls anew would cost more than a game.
        self.grid.wall_rect(0, 0, self.width, self.height)
        self._pieces: list[Any] = [piece() for piece in (Wall, Goal, Lava)]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        self._options = options
        return super().reset(seed=seed)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self.agent_dir = _HEADINGS[action]
        observation, _, terminated, truncated, info = super().step(Actions.forward)
        reward = _REWARDS.get(type(self.grid.get(*self.agent_pos)), MOVE_REWARD)
        return observation, float(reward), terminated, truncated, info

    def gen_obs(self) -> States:
        """The whole state, in place of MiniGrid's partial view."""
        places = (self.agent_pos, *(piece.cur_pos for piece in self._pieces))
        return np.array([(y - 1) * self.board.size + x - 1 for x, y in places], np.int64)

    def _gen_grid(self, width: int, height: int) -> None:
        start = choose_starts(self.board, 1, self.np_random, self._options)[0].tolist()
        size = self.board.size
        self.agent_pos, *places = [(cell % size + 1, cell // size + 1) for cell in start]
        self.agent_dir = 0
        for piece in self._pieces:
            if piece.cur_pos is not None:
                self.grid.set(piece.cur_pos[0], piece.cur_pos[1], None)
        for piece, place in zip(self._pieces, places, strict=True):
            self.put_obj(piece, *place)


def play_games(board: Board, policy: ActionTable, starts: States, max_moves: int) -> Games:
    env = MiniGridworldEnv(board.size, max_moves)
    place_values = board.encode(np.eye(starts.shape[1], dtype=int))
    games = Games(np.empty(len(starts), np.int8), np.empty(len(starts), np.int16))
    for game, start in enumerate(starts):
        state, _ = env.reset(options={"start": start})
        terminated = truncated = False
        while not (terminated or truncated):
            state, reward, terminated, truncated, _ = env.step(policy[state @ place_values])
        games.last_reward[game], games.length[game] = reward, env.step_count
    return games


def score_in_minigrid(
    board: Board, policy: ActionTable, starts: States, max_moves: int
) -> dict[str, float]:
    """The metrics, and the share of games that end as on the custom board, on the same move."""
    games, codes = play_games(board, policy, starts, max_moves), board.encode(starts)
    same = 0
    for exact_codes, exact in play_all(board, policy, max_moves):
        played = np.flatnonzero(np.isin(codes, exact_codes))
        places = exact_codes.searchsorted(codes[played])
        same += np.all(np.array(games)[:, played] == np.array(exact)[:, places], axis=0).sum()
    return metrics(games.totals()) | {"same_as_custom": same / len(starts)}


gymnasium.register("MiniGridworld-v0", entry_point=f"{__name__}:MiniGridworldEnv")
