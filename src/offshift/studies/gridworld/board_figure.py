"""A board with each policy's arrows and the starts that it loses."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch, Rectangle
from numpy.typing import NDArray

from offshift.display.labels import plain
from offshift.display.style import COLOURS, figure_file
from offshift.worlds.gridworld import Board, is_live, is_possible
from offshift.worlds.gridworld_exact import ActionTable, play_all

_ARROWS = "↑↓←→"
_PIECES = {"wall": "#444444", "goal": COLOURS[0], "pit": COLOURS[1]}
_LOST = {"facecolor": "#F0E442", "edgecolor": "#b5a800", "hatch": "//", "linewidth": 0}


def plot_board(
    path: str | Path, board: Board, policies: dict[str, ActionTable], max_moves: int
) -> None:
    """Draw the layout where the most policies lose a start that `optimal` wins."""
    lost = {name: _lost_starts(board, policy, max_moves) for name, policy in policies.items()}
    losses = np.array([(starts & ~lost["optimal"]).sum(axis=1) for starts in lost.values()])
    rank = (losses > 0).sum(axis=0) + losses.sum(axis=0) / (losses.sum(axis=0).max() + 1)
    # Without any such start, the first layout that exists.
    layouts = board.decode(np.arange(len(rank)) * board.cells)
    layouts[:, 0] = layouts[:, 2]
    layout = int(np.where(is_possible(layouts), rank, -1).argmax())
    codes = layout * board.cells + np.arange(board.cells)

    columns = min(len(policies), 3)
    rows = -(-len(policies) // columns)
    with figure_file(path, 3 * columns, 3 * rows + 0.4) as figure:
        for index, (name, policy) in enumerate(policies.items()):
            axes = figure.add_subplot(rows, columns, index + 1, title=plain(name))
            _draw(axes, board, codes, policy[codes], lost[name][layout])
        key = Patch(label="A start that the policy loses", **_LOST)  # type: ignore[arg-type]
        figure.legend(handles=[key], loc="outside lower center")


def _lost_starts(board: Board, policy: ActionTable, max_moves: int) -> NDArray[np.bool_]:
    """(layouts, cells)."""
    lost = np.zeros(board.codes, bool)
    for codes, games in play_all(board, policy, max_moves):
        lost[codes] = ~games.won
    return lost.reshape(-1, board.cells)


def _draw(
    axes: Axes, board: Board, codes: NDArray[np.intp], actions: ActionTable, lost: NDArray[np.bool_]
) -> None:
    states = board.decode(codes)
    pieces = dict(zip(states[0, 1:].tolist(), _PIECES, strict=True))
    playable = is_possible(states) & is_live(states)
    for cell in range(board.cells):
        y, x = divmod(cell, board.size)
        if not playable[cell]:
            axes.add_patch(Rectangle((x, y), 1, 1, facecolor=_PIECES[pieces[cell]]))
            text, colour, size = pieces[cell], "white", 44
        else:
            if lost[cell]:
                axes.add_patch(Rectangle((x, y), 1, 1, **_LOST))  # type: ignore[arg-type]
            text, colour, size = _ARROWS[actions[cell]], "black", 80
        axes.text(
            x + 0.5, y + 0.5, text, color=colour, size=size / board.size, ha="center", va="center"
        )
    edges = range(board.size + 1)
    axes.set(xlim=(0, board.size), ylim=(board.size, 0), xticks=edges, yticks=edges, aspect=1)
    axes.tick_params(length=0, labelleft=False, labelbottom=False)
    axes.spines[:].set_visible(True)
