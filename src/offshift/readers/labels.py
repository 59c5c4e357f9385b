"""States and actions as users name them: one spelling for each, and a fixed order."""

import re
from collections.abc import Iterable
from decimal import Decimal

import pandas as pd

PART_SEPARATOR = "|"

NUMBER = r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?"
_WHOLE_WITH_POINT = r"-?(0|[1-9][0-9]*)\.0+"
_WITH_EXPONENT = r"-?[0-9](\.[0-9]+)?[eE][-+][0-9][0-9]?"


def tidy(spellings: Iterable[object]) -> pd.Series:
    """Drop differences that nobody sees: outer spaces, and how accents are encoded."""
    return pd.Series(spellings, dtype="str").str.strip().str.normalize("NFC")


def spell_labels(spellings: Iterable[object]) -> pd.Series:
    """Spell whole numbers saved as floats, ``4.00`` or ``4.0e+00``, as ``4``; keep ``007``."""
    labels = tidy(spellings)
    # A space after the separator keeps a CSV parser from seeing the quotes as quotes.
    labels = labels.str.replace(r'^"([^"]+)"$', r"\1", regex=True)
    scientific = labels.str.fullmatch(_WITH_EXPONENT)
    if scientific.any():
        labels[scientific] = [f"{Decimal(label).normalize():f}" for label in labels[scientific]]
    whole = labels.str.fullmatch(_WHOLE_WITH_POINT)
    return labels.mask(whole, labels.str.replace(r"^-(0)\.0+$|\.0+$", r"\1", regex=True))


def in_order(labels: pd.Series) -> pd.Index:
    """List each label once: numbers by size, then words, whatever the order of the rows."""
    distinct = labels.dropna().drop_duplicates()
    sizes = distinct.where(distinct.str.fullmatch(NUMBER)).astype("float64")
    ordered = pd.DataFrame({"size": sizes, "label": distinct}).sort_values(["size", "label"])
    return pd.Index(ordered["label"], name=None)


def split_parts(label: str) -> list[str]:
    """Undo the joining of several columns into one label."""
    parts = re.findall(r"(?:\\.|[^|\\])+", label, flags=re.DOTALL)
    return [re.sub(r"\\(.)", r"\1", part) for part in parts]


def typed(labels: pd.Index) -> pd.Index:
    """Give whole numbers back as numbers, if a spreadsheet would keep all their digits."""
    return labels.astype("int64") if labels.str.fullmatch("0|-?[1-9][0-9]{0,14}").all() else labels


def escape_parts(parts: pd.Index) -> pd.Index:
    """Keep ``a|b`` with ``c`` apart from ``a`` with ``b|c``."""
    return parts.str.replace(r"([|\\])", r"\\\1", regex=True)


def folded(labels: pd.Index) -> pd.Index:
    """Reduce labels so that those which differ only in letter case or Unicode form agree."""
    return labels.str.normalize("NFKC").str.casefold()


def likeness(labels: pd.Index) -> pd.Index:
    """Reduce labels so that those which differ by a slip, such as ``Call`` and ``call.``, agree."""
    return folded(labels).str.replace(r"[\x00-\x1f]", "", regex=True).str.rstrip(".")


def quoted(labels: pd.Index, most: int = 3) -> str:
    """List the first few labels for a message, with any control characters made visible."""
    shown = ", ".join(repr(label[:40]) for label in labels[:most])
    return shown + (f" and {len(labels) - most:,} more" if len(labels) > most else "")
