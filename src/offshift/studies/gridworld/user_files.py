"""Users' own Gridworld datasets, raw or preprocessed."""

from collections.abc import Iterator, Sequence

import numpy as np

from offshift.errors import InputError
from offshift.files import Arrays
from offshift.parquet import is_stamped, take
from offshift.readers.user_tables import UserTable, read_table
from offshift.studies.gridworld.q_rows import (
    Q_COLUMNS,
    TARGETS,
    log_blocks,
    split_by_layout,
    state_columns,
)
from offshift.worlds.gridworld import ACTIONS, PIECES, Board, States, is_possible, rewards

_LOG_COLUMNS = ("episode", "action", "explored")
# With the names that Tokayev and Park's files use.
_REQUIRED: dict[str, list[str]] = {**{piece: [] for piece in PIECES}, "reward": ["reward_current"]}
_OPTIONAL: dict[str, list[str]] = {
    **{column: [] for column in (*Q_COLUMNS, *_LOG_COLUMNS)},
    "q_current": ["current_q_value"],
    "bellman": ["bellman_operator"],
}


def read_dataset(path: str, board: Board) -> Iterator[Arrays]:
    """Check a file, and give it the form of a collected or preprocessed dataset."""
    table = read_table(path, required=_REQUIRED, optional=_OPTIONAL)
    rows = state_columns(_states(table, board))
    preprocessed = _has_all_or_none(table, TARGETS)
    if not (preprocessed or _has_all_or_none(table, Q_COLUMNS)):
        raise InputError(
            f"{path}: the header needs either {', '.join(Q_COLUMNS)} or {', '.join(TARGETS)}."
        )
    for column in TARGETS if preprocessed else Q_COLUMNS:
        # offshift's own files leave a target null where the data does not define it.
        values = table.numbers(column, allow_empty=preprocessed and is_stamped(path))
        table.refuse(np.abs(values) > np.finfo(np.float32).max, column, "is too large.")
        rows[column] = values.astype(np.float32)
    if preprocessed or not _has_all_or_none(table, _LOG_COLUMNS):
        return split_by_layout(board, rows)
    actions = table.integers("action")
    meaning = ", ".join(f"{number} is {action}" for number, action in enumerate(ACTIONS))
    table.refuse((actions < 0) | (actions >= len(ACTIONS)), "action", f"is no action: {meaning}.")
    (episodes,), _ = table.labels("episode")
    table.refuse(episodes < 0, "episode", "names no episode.")
    rows |= {
        "episode": episodes,
        "action": actions.astype(np.uint8),
        "explored": table.flags("explored"),
    }
    return log_blocks(take(rows, episodes.argsort(kind="stable")))


def _states(table: UserTable, board: Board) -> States:
    name = f"{board.size}×{board.size} board"
    states = np.array([table.integers(piece) for piece in PIECES]).T
    for piece, cells in zip(PIECES, states.T, strict=True):
        outside = (cells < 0) | (cells >= board.cells)
        table.refuse(outside, piece, f"is not a cell of the {name}: 0 to {board.cells - 1}.")
    if states.max() < (board.size - 1) ** 2:
        raise InputError(
            f"{table.name}: no cell is above {states.max()}, so the file is not from a {name}. "
            "Set gridworld.sizes to its size."
        )
    _, _, goal, pit = states.T
    table.refuse(goal == pit, "pit", "is also the goal's cell.")
    table.refuse(~is_possible(states), "wall", "is also another piece's cell.")
    table.refuse(
        table.numbers("reward") != rewards(states),
        "reward",
        "is not the reward for entering the row's state: 10 on the goal, -10 in the pit, else -1.",
    )
    return states


def _has_all_or_none(table: UserTable, columns: Sequence[str]) -> bool:
    missing = [column for column in columns if column not in table]
    if 0 < len(missing) < len(columns):
        raise InputError(
            f"{table.name}: the header lacks {', '.join(missing)}. "
            f"These columns go together: {', '.join(columns)}."
        )
    return not missing
