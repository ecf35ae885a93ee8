"""Excel workbooks: choose the sheet, find its header, keep numbers and dates as they are."""

from dataclasses import dataclass
from datetime import date, time

import fastexcel
import polars as pl

from wenlei.data.cells import trimmed
from wenlei.data.names import column_names, folded, is_column_name, label_names, text_names
from wenlei.data.part import Part, Request, numbered
from wenlei.data.readers.book import Book, open_book
from wenlei.data.readers.header import SAMPLE_ROWS, find_header
from wenlei.errors import WenleiError, listed

_TYPED = (r"^-?\d+(\.\d+)?$", r"^\d{4}-\d\d-\d\d \d\d:", r"^(true|false)$")
_DAY_ZERO = date(1899, 12, 31)  # the date of a cell that holds only a time of day


@dataclass(frozen=True)
class _Sheet:
    name: str
    visible: bool
    cells: pl.DataFrame  # as text, from the sheet's first row on
    header: int | None
    loaded: fastexcel.ExcelSheet

    @property
    def names(self) -> list[str]:
        header = [] if self.header is None else [cell or "" for cell in self.cells.row(self.header)]
        return column_names(header, self.cells.width)


def read_workbook(data: bytes, request: Request) -> Part:
    with open_book(data, request.source) as book:
        names = _wanted(book.reader.sheet_names, request)
        sheet = _best([_load(book, name, request) for name in names], request)
        start = 0 if sheet.header is None else sheet.header + 1
        table = _with_types(book.reader, sheet.name, sheet.cells[start:], start)
        table = book.filled_down(sheet.loaded, table, start)
    table.columns = sheet.names
    notes = (f"header on row {start}",) if start > 1 else ()
    return Part(table, numbered(start + 1, table.height), sheet.header is not None, "row", sheet.name, notes)


def _wanted(names: list[str], request: Request) -> list[str]:
    wanted = request.sheet
    if wanted is None:
        return names
    if isinstance(wanted, str) and (named := [name for name in names if folded(name) == folded(wanted)]):
        return named[:1]
    if str(wanted).isdecimal() and 1 <= int(wanted) <= len(names):
        return [names[int(wanted) - 1]]
    raise WenleiError(
        f'{request.source} has no sheet "{wanted}". Name one of {listed(names)}, or its position from 1, '
        "with --sheet (sheet= in Python)."
    )


def _load(book: Book, name: str, request: Request) -> _Sheet:
    sheet = book.sheet(name)
    cells = sheet.to_polars()
    rows = pl.DataFrame({column.name: trimmed(column) for column in cells.head(SAMPLE_ROWS)}).rows()
    return _Sheet(name, sheet.visible == "visible", cells, find_header(rows, request), sheet)


def _best(sheets: list[_Sheet], request: Request) -> _Sheet:
    """The one sheet that looks most like data, as against notes and summaries."""

    def rank(sheet: _Sheet) -> tuple[bool, ...]:
        names = sheet.names
        given = {folded(name) for name in request.text or request.known_text}
        return (
            sheet.cells.height > (0 if sheet.header is None else sheet.header + 1),
            sheet.visible,
            bool(request.text) and given <= set(map(folded, names)),
            bool(text_names(names) or given.intersection(map(folded, names))),
            bool(request.labelled) and bool(label_names(names)),
            any(is_column_name(name, request) for name in names) or len(names) > 1,
        )

    top = max(map(rank, sheets))
    best = [sheet for sheet in sheets if rank(sheet) == top]
    if len(best) > 1 and top[0]:
        raise WenleiError(
            f"{request.source} has several sheets that could be the data: "
            f"{listed([sheet.name for sheet in best])}. Name one with --sheet (sheet= in Python)."
        )
    return best[0]


def _with_types(book: fastexcel.ExcelReader, name: str, cells: pl.DataFrame, start: int) -> pl.DataFrame:
    """Load again, typed, the columns that hold only numbers, only dates or only truth values.

    The others stay text: fastexcel's own guess would turn a typed "NA" among numbers into an empty cell.
    """
    uniform = {
        column.name
        for column in cells
        if column.count() and any(column.str.contains(pattern).all() for pattern in _TYPED)
    }
    if not uniform:
        return cells
    try:
        typed = book.load_sheet(
            name,
            header_row=None,
            skip_rows=start,
            schema_sample_rows=None,
            use_columns=lambda column: column.name in uniform,
        ).to_polars()
    except fastexcel.FastExcelError:  # it guesses no type past an error cell such as #NAME?
        return cells
    return cells.with_columns(_narrowed(column) for column in typed)


def _narrowed(column: pl.Series) -> pl.Series:
    """Excel has only floats and moments; give back the integers, dates and times that were typed."""
    if column.dtype == pl.Float64 and ((column == column.round()) & (column.abs() < 2**53)).all():
        return column.cast(pl.Int64)
    if column.dtype == pl.Datetime and (column.dt.date() == _DAY_ZERO).all():
        return column.dt.time()
    if column.dtype == pl.Datetime and (column.dt.time() == time()).all():
        return column.dt.date()
    return column
