"""Read the columns that describe a state as measurements, and tell when they are such."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from offshift.datasets.features import Feature
from offshift.errors import InputError
from offshift.mdp.model import Floats
from offshift.readers.array_cells import distinct_rows, from_text, is_list, matrix
from offshift.readers.labels import NUMBER, folded, spell_labels
from offshift.readers.user_tables import MISSING, UserTable

MAX_NUMBERS = 2000
MAX_CELLS = 1_000_000_000
MAX_LEVELS = 10_000
# Decimals with this few values, such as doses, are labels.
MOST_DECIMAL_LABELS = 50
FEWEST_MEASUREMENTS = 10
# Arrays of whole numbers are labels if each is seen this often.
FEWEST_REPEATS = 5
SAMPLE_ROWS = 50_000


def are_measurements(table: UserTable, columns: Sequence[str]) -> bool:
    """Judge from some rows whether a state's columns hold decimals or arrays that seldom repeat."""
    sample = table.sample(SAMPLE_ROWS)
    has_decimals = has_arrays = False
    codes = []
    for column in columns:
        if (arrays := _arrays(sample, column)) is not None:
            has_arrays |= is_list(sample.cells.columns[column])
            has_decimals |= bool((np.nan_to_num(arrays) % 1 != 0).any())
            codes.append(distinct_rows(arrays)[0])
            continue
        places, cells = sample.distinct(column)
        cells = spell_labels(cells.str.replace(r"^\s*(-?\d+),(\d+)\s*$", r"\1.\2", regex=True))
        is_number = cells.str.fullmatch(NUMBER)
        # With a comma, short cells may be pairs of coordinates.
        has_decimals |= is_number.mean() > 0.8 and _has_decimals(sample, column, cells[is_number])
        codes.append(places)
    distinct = len(distinct_rows(np.column_stack(codes))[1])
    if distinct <= FEWEST_MEASUREMENTS:
        return False
    if has_decimals:
        return distinct > min(MOST_DECIMAL_LABELS, len(sample) / 2)
    seldom = FEWEST_REPEATS * distinct > len(sample)
    return seldom and (has_arrays or len(columns) > FEWEST_MEASUREMENTS)


def read_features(
    table: UserTable, groups: Sequence[Sequence[str]], exact: bool
) -> tuple[list[Floats], list[Feature]]:
    """Read groups of columns that measure the same things, such as a state and the next one."""
    blocks, features = [], []
    for columns in zip(*groups, strict=True):
        block, feature = _read_feature(table, columns, exact)
        blocks.append(block)
        features.append(feature)
        width = sum(feature.width or 1 for feature in features)
        if width > MAX_NUMBERS or width * len(table) > MAX_CELLS:
            raise InputError(
                f"{table.name}: {len(table):,} rows of {width:,} or more measurements are over the "
                f"limit of {MAX_NUMBERS:,} in a state and {MAX_CELLS:,} in all. Use fewer."
            )
    return [np.column_stack(group) for group in zip(*blocks, strict=True)], features


def read_known_features(table: UserTable, features: Sequence[Feature]) -> Floats:
    """Read new rows as a log's were read. A category that the log lacks counts as missing."""
    blocks = []
    for feature in features:
        if feature.width:
            arrays = _arrays(table, feature.name)
            if arrays is None or arrays.shape[1] != feature.width:
                raise InputError(
                    f"{table.name}, column {feature.name!r}: each cell must hold "
                    f"{feature.width} numbers, as in the log."
                )
            blocks.append(arrays)
        elif feature.levels is None:
            blocks.append(table.numbers(feature.name, allow_empty=True))
        else:
            codes, cells = table.distinct(feature.name)
            cells, levels = pd.Index(spell_labels(cells)), pd.Index(feature.levels, dtype="str")
            places = levels.get_indexer(cells)
            if folded(levels).is_unique:
                places = folded(levels).get_indexer(folded(cells))
            blocks.append(np.where(places < 0, np.nan, places)[codes])
    return np.column_stack(blocks).astype(np.float64)


def _has_decimals(table: UserTable, column: str, numbers: pd.Series) -> bool:
    with_point = numbers[numbers.str.contains(r"\.\d*[1-9]|[eE]-")]
    if table.distinct(column)[1].str.contains(",", regex=False).any():
        return bool(with_point.str.contains(r"\.0\d|\.\d{3}").any())
    return not with_point.empty


def _arrays(table: UserTable, column: str) -> np.ndarray | None:
    values = table.cells.columns[column]
    lists = values if is_list(values) else from_text(values)
    return None if lists is None else matrix(lists)


def _read_feature(
    table: UserTable, columns: Sequence[str], exact: bool
) -> tuple[list[Floats], Feature]:
    feature = Feature(table.cells.headers[columns[0]])
    where = f"{table.name}, column {feature.name!r}"
    values = table.cells.columns[columns[0]]
    if is_list(values) or from_text(values) is not None:
        stacks = [_arrays(table, column) for column in columns]
        found = [stack.astype(np.float64) for stack in stacks if stack is not None]
        if len(found) < len(stacks) or len({stack.shape[1] for stack in found}) > 1:
            raise InputError(f"{where}: its arrays must all hold as many numbers.")
        for column, stack in zip(columns, found, strict=True):
            table.refuse(np.isinf(stack).sum(axis=1) > 0, column, "holds an infinite number.")
        return found, replace(feature, width=found[0].shape[1])
    if pa.types.is_temporal(values.type):
        raise InputError(f"{where}: a date or time is no measurement. Give a number, such as days.")
    if _holds_numbers(table.sample(SAMPLE_ROWS), columns[0]):
        return [table.numbers(column, allow_empty=True) for column in columns], feature
    codes, levels = table.labels(*columns, exact=exact)
    if len(levels) > min(MAX_LEVELS, max(len(table) / 2, MOST_DECIMAL_LABELS)):
        raise InputError(
            f"{where}: {len(levels):,} different words in {len(table):,} rows, such as "
            f"{levels[0][:40]!r}, are names rather than categories. Leave the column out."
        )
    places = [np.where(code < 0, np.nan, code) for code in codes]
    return places, replace(feature, levels=levels.tolist())


def _holds_numbers(table: UserTable, column: str) -> bool:
    """A stray word among many different numbers is a slip, which reading them then names."""
    kind = table.cells.columns[column].type
    if pa.types.is_integer(kind) or pa.types.is_floating(kind):
        return True
    cells = spell_labels(table.distinct(column)[1])
    cells = cells[~cells.str.fullmatch(MISSING)]
    if cells.str.fullmatch(r"0\d+").any():
        return False
    numbers = cells.str.replace(",", ".").str.fullmatch(f"{NUMBER}|True|False")
    return bool(numbers.all() or (numbers.sum() > FEWEST_MEASUREMENTS and numbers.mean() > 0.8))
