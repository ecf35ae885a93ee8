"""Open a workbook once it is known to fit in memory, and fill its merged cells."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO

import fastexcel
import numpy as np
import polars as pl
from python_calamine import CalamineError, CalamineWorkbook

from wenlei.data.part import CHUNK_BYTES
from wenlei.data.readers.budget import Budget
from wenlei.errors import WenleiError

_GRID_CELL_BYTES = 32  # fastexcel keeps every cell up to the last row and column, filled or not
_FILLED_CELL = r"<(?:\w+:)?c\s[^>]*[^/>]>(?:\s*<(?:\w+:)?v>[0-9]+)?"
_PLACE = r"""\sr=["']([A-Z]{1,6})([0-9]{1,10})["']"""
_SHARED_INDEX = r"""\st=["']s["'][^<]*<[^>]*>([0-9]{1,10})"""
_DAMAGE = (fastexcel.FastExcelError, CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)


@dataclass(frozen=True)
class Book:
    data: bytes
    reader: fastexcel.ExcelReader
    may_have_merges: bool

    def sheet(self, name: str) -> fastexcel.ExcelSheet:
        # skip_rows=0 keeps empty rows at the top, so that row numbers are Excel's.
        return self.reader.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")

    def filled_down(self, sheet: fastexcel.ExcelSheet, rows: pl.DataFrame, start: int = 0) -> pl.DataFrame:
        """The sheet's `rows`, from index `start` on, with a merged cell's value in each row beside it."""
        if not self.may_have_merges or not any(column.has_nulls() for column in rows):
            return rows  # finding the ranges reads the sheet again
        with CalamineWorkbook.from_filelike(BytesIO(self.data)) as book:
            ranges = book.get_sheet_by_name(sheet.name, load_merged_cells=True).merged_cell_ranges
        names = {column.absolute_index: column.name for column in sheet.selected_columns}
        bottoms: dict[str, dict[int, int]] = {}
        for (top, left), (bottom, _) in ranges:
            if start <= top < min(bottom, start + rows.height) and left in names:
                bottoms.setdefault(names[left], {})[top - start] = bottom - start
        # A record that is merged in every column only to make it taller stays one row.
        is_used = rows.select(pl.any_horizontal(pl.all().is_not_null())).to_series().to_numpy()
        return rows.with_columns(_filled(rows[name], each, is_used) for name, each in bottoms.items())


def _filled(column: pl.Series, bottoms: dict[int, int], is_used: np.ndarray) -> pl.Series:
    own = np.arange(len(column))
    bottom = np.full(len(column), -1)
    bottom[list(bottoms)] = list(bottoms.values())
    top = np.maximum.accumulate(np.where(bottom >= 0, own, 0))
    return column.gather(np.where((own <= bottom[top]) & is_used & column.is_null().to_numpy(), top, own))


@contextmanager
def open_book(data: bytes, source: str) -> Iterator[Book]:
    try:
        may_have_merges = _survey(data, Budget(source, len(data))) if data.startswith(b"PK") else True
        yield Book(data, fastexcel.read_excel(data), may_have_merges)
    except _DAMAGE as error:
        raise WenleiError(
            f"Cannot read {source} as a workbook: it is damaged, has a password, or is another kind "
            "of file or archive. Unpack it, or save it again from Excel as .xlsx."
        ) from error


def _survey(data: bytes, budget: Budget) -> bool:
    """Refuse an .xlsx that would not fit in memory, and tell whether it merges any cells.

    fastexcel aborts the process when memory runs out, and a sheet's declared size is often wrong.
    """
    has_merges, grid_bytes = False, 0
    with zipfile.ZipFile(BytesIO(data)) as archive:
        budget.require(sum(member.file_size for member in archive.infolist()))
        lengths = _shared_lengths(archive)
        for name in (name for name in archive.namelist() if "worksheets/" in name.lower()):
            height = width = 0
            for xml in _pieces(archive, name, b"row>"):
                has_merges = has_merges or "mergeCell" in xml
                cells = pl.Series([xml]).str.extract_all(_FILLED_CELL)[0]
                letters, numbers = cells.str.extract_groups(_PLACE).struct.unnest().drop_nulls()
                height = max(height, numbers.cast(pl.Int64).to_numpy().max(initial=0).item())
                width = max([width, *map(_column_number, letters.unique())])
                indices = cells.str.extract(_SHARED_INDEX).drop_nulls().cast(pl.Int64).to_numpy()
                budget.spend(int(lengths.take(indices, mode="clip").sum()))
            grid_bytes += height * width * _GRID_CELL_BYTES
            if grid_bytes > budget.limit:
                raise WenleiError(
                    f"{budget.source} has a sheet of {height:,} rows by {width:,} columns that is nearly "
                    "empty. Delete the stray cells far from the table (Ctrl+End goes there), or copy the "
                    "table to a new workbook."
                )
    return has_merges


def _shared_lengths(archive: zipfile.ZipFile) -> np.ndarray:
    """The size of each text that cells refer to by number, and a last entry for numbers beyond them."""
    names = (name for name in archive.namelist() if name.lower().endswith("sharedstrings.xml"))
    pieces = (xml for name in names for xml in _pieces(archive, name, b"si>"))
    items = (pl.Series([xml]).str.extract_all(r"(?s).*?</(?:\w+:)?si>")[0] for xml in pieces)
    return np.concatenate([*(each.str.len_bytes().to_numpy() for each in items), [0]])


def _pieces(archive: zipfile.ZipFile, name: str, end: bytes) -> Iterator[str]:
    """A member's XML in pieces that stop after `end`, so that no tag is cut."""
    pending = bytearray()
    with archive.open(name) as file:
        while chunk := file.read(CHUNK_BYTES):
            done, found, rest = chunk.rpartition(end)
            if found:
                yield (pending + done + found).decode(errors="replace")
                pending.clear()
            pending += rest
    yield pending.decode(errors="replace")


def _column_number(letters: str) -> int:
    return sum((ord(letter) - ord("@")) * 26**place for place, letter in enumerate(reversed(letters)))
