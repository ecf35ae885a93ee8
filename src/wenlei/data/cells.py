"""Cells as text, and what a sample of a column's cells says about its job."""

import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence

import polars as pl

from wenlei.data.readers.budget import CELL_BYTES, rows_bytes

_DATE = re.compile(r"\d{2,4}[-/.年]\d{1,2}[-/.月]\d{1,4}日?([ T][\d:.+Z-]+)?")
_NUMBER = re.compile(r"[-+]?\d[\d.,]*")
_CODE = re.compile(r"https?://\S+|[A-Za-z_#.-]*\d[A-Za-z\d_.:-]*")
_LONGEST_LABEL = 60


def as_text(column: pl.Series, joiner: str = "|") -> pl.Series:
    """A column of any type as strings: 1.0 reads "1", and a list is joined."""
    column = column.alias("")  # Polars would take a name such as "*" for a pattern
    if column.dtype.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if isinstance(column.dtype, pl.List | pl.Array) and not column.dtype.inner.is_nested():
        return column.cast(pl.List(pl.String)).list.join(joiner)
    if column.dtype.is_nested():
        cells = [None if cell is None else json_text(cell) for cell in column.to_list()]
        return pl.Series(cells, dtype=pl.String)
    if column.dtype == pl.Binary:
        return column.bin.encode("hex")
    if isinstance(column.dtype, pl.Datetime):
        return column.dt.to_string("%Y-%m-%d %H:%M:%S%.f" + ("%:z" if column.dtype.time_zone else ""))
    if column.dtype == pl.Duration:
        return column.dt.to_string("iso")
    return column.cast(pl.String)


def with_text(frame: pl.DataFrame, needs_text: Callable[[pl.DataType], bool]) -> pl.DataFrame:
    """The frame with those columns as text whose types a format cannot hold."""
    return pl.DataFrame({c.name: as_text(c) if needs_text(c.dtype) else c for c in frame})


def json_text(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def trimmed(column: pl.Series, joiner: str = "|") -> pl.Series:
    """A column's text less surrounding white space, with "" for an empty cell."""
    if column.null_count() == len(column):  # one stray cell gives a sheet thousands of empty columns
        return pl.Series([""] * len(column), dtype=pl.String)
    return as_text(column, joiner).str.strip_chars().fill_null("")


def joined_text(columns: Iterable[pl.Series]) -> pl.Series:
    """Several text columns as one, a line each. A list holds tokens."""
    texts, *others = (trimmed(column, joiner=" ") for column in columns)
    for other in others:
        texts = (texts + "\n" + other).str.strip_chars("\n")
    return texts


def table_bytes(table: pl.DataFrame) -> int:
    """About what the rows take once each has its own copy of a text that they share."""
    return sum(_spelt_bytes(column.alias("")) for column in table) + rows_bytes(table.height, table.width)


def _spelt_bytes(column: pl.Series) -> int:
    if column.null_count() == len(column):
        return 0
    if column.dtype == pl.String:
        return int(column.str.len_bytes().cast(pl.Int64).sum())
    if column.dtype in (pl.Categorical, pl.Enum):
        return int(column.cat.len_bytes().cast(pl.Int64).sum())
    if isinstance(column.dtype, pl.List):
        items = column.explode()
        return _spelt_bytes(items) + CELL_BYTES * len(items)
    return int(column.estimated_size())


# The tests below take the filled, trimmed cells of one column.


def _mostly(matches: Sequence[object]) -> bool:
    return sum(map(bool, matches)) > 0.8 * len(matches)


def variety(cells: Collection[str]) -> int:
    """How much a column says. A long label on every row counts once, so short texts outweigh it."""
    return sum(map(len, set(cells)))


def are_dates(cells: Sequence[str]) -> bool:
    return _mostly([_DATE.fullmatch(cell) for cell in cells])


def are_figures(cells: Sequence[str]) -> bool:
    """Numbers or dates, which no header holds."""
    return _mostly([_NUMBER.fullmatch(cell) or _DATE.fullmatch(cell) for cell in cells])


def are_words(cells: Sequence[str]) -> bool:
    """Language, as opposed to numbers, dates, ids and links."""
    return bool(cells) and not are_figures(cells) and not _mostly([_CODE.fullmatch(cell) for cell in cells])


def are_classes(cells: Sequence[str], classes: Collection[str]) -> bool:
    """Whether a model's classes account for at least half of the cells."""
    known = sum(cell in classes or cell.partition("|")[0].strip() in classes for cell in cells)
    return known > 0 and known >= len(cells) / 2


def repeat_like_labels(cells: Sequence[str], lone_share: float = 0.25) -> bool:
    """Whether the values are short and recur, with at most `lone_share` of them seen only once."""
    counts = Counter(label for cell in cells for label in cell.split("|"))
    lone = sum(count == 1 for count in counts.values())
    return (
        lone < len(counts)
        and lone <= max(2, lone_share * counts.total())
        and _mostly([len(label) <= _LONGEST_LABEL and re.search(r"\w", label) for label in counts])
        and not are_dates(cells)
    )
