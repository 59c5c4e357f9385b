"""The look that every figure shares."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from cycler import cycler
from matplotlib.figure import Figure

from offshift.files import atomic

# Okabe and Ito's palette. Markers differ too, so that colour is never the only cue.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
DOTS_PER_INCH = 130
# Without its date, a figure is the same each time it is drawn.
_UNDATED = {".pdf": {"CreationDate": None}, ".svg": {"Date": None}}

_STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": 11,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    "savefig.dpi": DOTS_PER_INCH,
    # TrueType, since many publishers refuse the default, Type 3.
    "pdf.fonttype": 42,
    "svg.hashsalt": "offshift",
    # Users' labels may hold dollar signs.
    "text.parse_math": False,
    "axes.formatter.use_mathtext": False,
}


@contextmanager
def styled(width: float = 6.4, height: float = 4.0) -> Iterator[Figure]:
    """An empty figure, sized in inches. Draw and save it inside the block."""
    with matplotlib.rc_context(_STYLE):
        yield Figure(figsize=(width, height), layout="constrained")


@contextmanager
def figure_file(path: str | Path, width: float = 6.4, height: float = 4.0) -> Iterator[Figure]:
    """An empty figure that is saved to `path` when the block ends, as its suffix says."""
    with styled(width, height) as figure:
        yield figure
        with atomic(path) as partial:
            figure.savefig(partial, metadata=_UNDATED.get(partial.suffix))
