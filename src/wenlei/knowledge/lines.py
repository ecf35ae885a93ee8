"""A knowledge file's lines, a bounded block at a time."""

import os
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from wenlei.data.readers.decode import decoded, line_blocks
from wenlei.errors import WenleiError, listed
from wenlei.files import local_path
from wenlei.knowledge.compressed import open_decompressed


def text_lines(source: str | os.PathLike[str]) -> Iterator[pl.DataFrame]:
    """Blocks with the columns `line` and `text`, from a plain or compressed file or a workbook."""
    path = local_path(source)
    if path.suffix.lower() in (".xlsx", ".xls"):
        yield _sheet_lines(path, str(source))
        return
    try:
        with open_decompressed(path) as file:
            yield from line_blocks(decoded(file, str(source)), str(source))
    except OSError as error:
        raise WenleiError(f"Cannot read {source}: {error.strerror or error}. Check the path.") from error


def _sheet_lines(path: Path, source: str) -> pl.DataFrame:
    """The rows of the one sheet that has three columns or more, with tabs between their cells."""
    import fastexcel

    try:
        book = fastexcel.read_excel(path)
        sheets = [
            book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string") for name in book.sheet_names
        ]
    except fastexcel.FastExcelError as error:
        raise WenleiError(f"Cannot read {source} as a workbook. Check the path, or save it again.") from error
    wide = [each for each in sheets if each.visible == "visible" and each.width >= 3]
    if len(wide) != 1:
        found = listed([each.name for each in wide]) or "none"
        raise WenleiError(f"{source} needs one sheet of three columns or more, and has {found}.")
    cells = pl.all().fill_null("").str.replace_all(r"[\t\r\n]", " ")
    lines = wide[0].to_polars().select(text=pl.concat_str(cells, separator="\t"))
    return lines.select(line=pl.int_range(1, pl.len() + 1), text="text")
