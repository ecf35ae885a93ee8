"""A knowledge file's lines, a bounded block at a time."""

import os
from collections.abc import Iterator

import polars as pl

from wenlei.data.cells import table_bytes
from wenlei.data.readers.budget import Budget
from wenlei.data.readers.decode import decoded, line_blocks
from wenlei.errors import WenleiError, listed
from wenlei.files import local_path
from wenlei.knowledge.compressed import open_decompressed


def text_lines(source: str | os.PathLike[str]) -> Iterator[pl.DataFrame]:
    """Blocks with the columns `line` and `text`, from a plain or compressed file or a workbook."""
    path = local_path(source)
    try:
        if path.suffix.lower() in (".xlsx", ".xls"):
            yield _sheet_lines(path.read_bytes(), str(source))
            return
        with open_decompressed(path) as file:
            yield from line_blocks(decoded(file, str(source)), str(source))
    except OSError as error:
        raise WenleiError(f"Cannot read {source}: {error.strerror or error}. Check the path.") from error


def _sheet_lines(data: bytes, source: str) -> pl.DataFrame:
    """The rows of the one sheet that has three columns or more, with tabs between their cells."""
    from wenlei.data.readers.book import open_book

    with open_book(data, source) as book:
        sheets = map(book.sheet, book.reader.sheet_names)
        wide = [each for each in sheets if each.visible == "visible" and each.width >= 3]
        if len(wide) != 1:
            found = listed([each.name for each in wide]) or "none"
            raise WenleiError(f"{source} needs one sheet of three columns or more, and has {found}.")
        rows = book.filled_down(wide[0], wide[0].to_polars())
    Budget(source, len(data)).require(table_bytes(rows))  # a merged cell now stands in many rows
    cells = pl.all().fill_null("").str.replace_all(r"[\t\r\n]", " ")
    lines = rows.select(text=pl.concat_str(cells, separator="\t"))
    return lines.select(line=pl.int_range(1, pl.len() + 1), text="text")
