"""The Gridworld for Gymnasium: `gymnasium.make("offshift.worlds.gridworld_env:Gridworld-v0")`.

An observation is the cells of (player, wall, goal, pit). `reset(options={"start": cells})`
chooses the start.
"""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from offshift.errors import InputError
from offshift.mdp.model import Flags
from offshift.worlds.gridworld import ACTIONS, PIECES, Board, States, is_live, rewards

_SYMBOLS = np.array(list("PW+-."))
_COLOURS = np.array(
    [(0, 114, 178), (70, 70, 70), (0, 158, 115), (213, 94, 0), (240, 240, 240)], np.uint8
)
_TILE_PIXELS = 32
_RENDERING = {"render_modes": ["ansi", "rgb_array"], "render_fps": 4}


def game_spaces(board: Board) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
    """The observation space and the action space."""
    return spaces.MultiDiscrete([board.cells] * len(PIECES)), spaces.Discrete(len(ACTIONS))


def choose_starts(
    board: Board, count: int, rng: np.random.Generator, options: dict[str, Any] | None
) -> States:
    if not options or "start" not in options:
        return board.random_starts(count, rng)
    starts = np.full((count, len(PIECES)), options["start"], np.int64)
    allowed = (
        len(set(s)) == len(s) and 0 <= min(s) <= max(s) < board.cells for s in starts.tolist()
    )
    if not all(allowed):
        raise InputError(f"start must be four different cells from 0 to {board.cells - 1}")
    return starts


class GridworldEnv(gymnasium.Env[States, int]):
    metadata = _RENDERING

    def __init__(self, size: int = 4, max_moves: int = 16, render_mode: str | None = None):
        self.board, self.max_moves, self.render_mode = Board(size), max_moves, render_mode
        self.observation_space, self.action_space = game_spaces(self.board)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[States, dict[str, Any]]:
        super().reset(seed=seed)
        self._state, self._moves = choose_starts(self.board, 1, self.np_random, options)[0], 0
        return self._state.copy(), {}

    def step(self, action: int) -> tuple[States, float, bool, bool, dict[str, Any]]:
        self._state = state = self.board.move(self._state, np.asarray(action))
        self._moves += 1
        ended, late = not is_live(state), self._moves >= self.max_moves
        return state.copy(), float(rewards(state)), ended, late, {}

    def render(self) -> Any:
        return _draw(self.board, self._state, self.render_mode)


class GridworldVectorEnv(VectorEnv[States, Any, Any]):
    """Many boards as one array. A board restarts on the step after its game ends."""

    metadata = {**_RENDERING, "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(
        self, num_envs: int = 1, size: int = 4, max_moves: int = 16, render_mode: str | None = None
    ):
        self.board, self.max_moves, self.render_mode = Board(size), max_moves, render_mode
        self.num_envs = num_envs
        self.single_observation_space, self.single_action_space = game_spaces(self.board)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[States, dict[str, Any]]:
        super().reset(seed=seed)
        self._states = choose_starts(self.board, self.num_envs, self.np_random, options)
        self._moves = np.zeros(self.num_envs, int)
        self._over = np.empty(0, int)
        return self._states.copy(), {}

    def step(self, actions: Any) -> tuple[States, Any, Flags, Flags, dict[str, Any]]:
        self._states = states = self.board.move(self._states, actions)
        self._moves += 1
        paid = rewards(states).astype(np.float64)
        if len(over := self._over):
            states[over] = self.board.random_starts(len(over), self.np_random)
            self._moves[over] = paid[over] = 0
        ended, late = ~is_live(states), self._moves >= self.max_moves
        self._over = np.flatnonzero(ended | late)
        return states.copy(), paid, ended, late, {}

    def render(self) -> Any:
        return tuple(_draw(self.board, state, self.render_mode) for state in self._states)


def _draw(board: Board, state: States, mode: str | None) -> str | NDArray[np.uint8] | None:
    grid = np.full((board.size, board.size), len(PIECES))
    # The player comes last, to stand on the goal or the pit.
    grid.flat[state[::-1]] = np.arange(len(PIECES))[::-1]
    if mode == "ansi":
        return "".join(" ".join(row) + "\n" for row in _SYMBOLS[grid])
    if mode == "rgb_array":
        image: NDArray[np.uint8] = _COLOURS[grid].repeat(_TILE_PIXELS, 0).repeat(_TILE_PIXELS, 1)
        image[::_TILE_PIXELS] = image[:, ::_TILE_PIXELS] = 255
        return image
    return None


gymnasium.register(
    "Gridworld-v0",
    entry_point=f"{__name__}:GridworldEnv",
    vector_entry_point=f"{__name__}:GridworldVectorEnv",
)
