"""How much of the Gridworld a dataset shows."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from offshift.files import Arrays, Row
from offshift.studies.gridworld.q_rows import layout_blocks, states_of
from offshift.worlds.gridworld import ACTIONS, Board, is_live
from offshift.worlds.gridworld_exact import ActionTable


def coverage(
    board: Board, blocks: Iterable[Arrays], optimal: ActionTable, optimal_visits: NDArray[np.uint16]
) -> tuple[Row, Arrays]:
    """Summarise a dataset.

    A log shows the pairs that were played, Q rows show all four actions of a live state, and
    preprocessed rows show no action.

    Returns:
        The summary; and the rows at each player's cell, with how many states have each count.
    """
    by_cell, frequencies = np.zeros(board.cells, int), Counter[int]()
    pairs, covered_states, covered_pairs, shows_actions = 0, 0, 0, True
    for rows in layout_blocks(board, blocks):
        states = states_of(rows)
        codes = board.encode(states)
        distinct, counts = np.unique(codes, return_counts=True)
        by_cell += np.bincount(rows["player"], minlength=board.cells)
        values, states_with_value = np.unique(counts, return_counts=True)
        frequencies.update(dict(zip(values.tolist(), states_with_value.tolist(), strict=True)))
        covered_states += int(optimal_visits[distinct].sum())
        shows_actions = "q_current" not in rows
        if "action" in rows:
            pairs += len(np.unique(codes * len(ACTIONS) + rows["action"]))
            distinct = np.unique(codes[rows["action"] == optimal[codes]])
        else:
            pairs += len(ACTIONS) * int(is_live(board.decode(distinct)).sum())
        covered_pairs += int(optimal_visits[distinct].sum())

    visits, states_visited = np.array(sorted(frequencies.items(), reverse=True)).T
    shares, occupancy = visits / by_cell.sum(), optimal_visits.sum()
    summary = {
        "rows": by_cell.sum(),
        "states": states_visited.sum(),
        "state_share": states_visited.sum() / board.rows,
        "pairs": pairs if shows_actions else None,
        "pair_share": pairs / (board.starts * len(ACTIONS)) if shows_actions else None,
        "entropy_bits": -(states_visited * shares * np.log2(shares)).sum(),
        "max_entropy_bits": np.log2(board.rows),
        "optimal_states_covered": covered_states / occupancy,
        "optimal_pairs_covered": covered_pairs / occupancy if shows_actions else None,
    }
    return summary, {"by_cell": by_cell, "visits": visits, "states": states_visited}
