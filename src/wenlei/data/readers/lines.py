"""Text files with a row on each line: CSV, TSV, fastText's format, plain lines and their kin."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

import polars as pl

from wenlei.data.part import Part, Request
from wenlei.data.readers.decode import line_blocks
from wenlei.data.readers.dialects import TEXT, Cut
from wenlei.data.readers.layout import MOST_COLUMNS, Layout, find_layout
from wenlei.errors import WenleiError

_CELLS = pl.col("cells")
_PART_CELLS = 4_000_000  # short rows under a wide header make far more cells than the text has


def read_lines(pieces: Iterable[str], suffix: str, request: Request) -> Iterator[Part]:
    blocks = line_blocks(pieces, request.source)
    opening = list(islice(blocks, 2))  # a last line without a line end is a block of its own
    if not opening:
        return
    first = pl.concat(opening)
    if first["text"][0].startswith("```"):
        raise WenleiError(f"{request.source}, line 1: ``` is a Markdown code fence. Delete both fences.")
    layout = find_layout(first, suffix, request)
    if len(layout.names) > MOST_COLUMNS:
        raise WenleiError(
            f"{request.source} has over {MOST_COLUMNS:,} columns. Put each row on its own line."
        )
    pending = first.clear()
    for block in chain([first], blocks):
        cut = layout.dialect.cut(pl.concat([pending, block]), last=False)
        pending = cut.pending
        yield from _parts(cut, layout, request.source)
    if pending.height:
        yield from _parts(layout.dialect.cut(pending, last=True), layout, request.source)


def _parts(cut: Cut, layout: Layout, source: str) -> Iterator[Part]:
    width = len(layout.names)
    rows = cut.rows.filter(pl.col("line") > layout.header_line)
    if width > 1:  # among plain lines a blank one is an empty text; in a table it is nothing
        rows = rows.filter((_CELLS.list.len() >= width) | TEXT.str.contains(r"\S"))
    _check(rows, cut.unclosed, width, source)
    cells = (_CELLS.list.get(position, null_on_oob=True) for position in range(width))
    columns = [
        pl.when(cell != "").then(cell).alias(name) for cell, name in zip(cells, layout.names, strict=True)
    ]
    notes = (f"header on line {layout.header_line}",) if layout.header_line > 1 else ()
    for some in rows.iter_slices(_PART_CELLS // width):
        yield Part(some.select(columns), some["line"], named_columns=layout.header_line > 0, notes=notes)


def _check(rows: pl.DataFrame, unclosed: int | None, width: int, source: str) -> None:
    """Refuse a row whose cells cannot be told apart. One that merely ends early has empty cells."""
    if unclosed is not None and (row := rows.filter(pl.col("line") == unclosed)).height:
        raise WenleiError(
            f"{source}, line {unclosed}: a quote opens a cell and is not closed: {row['text'][0][:60]!r}. "
            'Put the whole cell in quotes and write each quote within it as "".'
        )
    overfull = rows.filter(_CELLS.list.len() > width)
    overfull = overfull.filter(_CELLS.list.slice(width).list.join("").str.contains(r"\S"))
    if overfull.height:
        line, text, cells = overfull.select("line", "text", "cells").row(0)
        raise WenleiError(
            f"{source}, line {line}: {len(cells)} fields where the table has {width}: {text[:60]!r}. "
            "Remove the extra separator, or put the cell that holds it in double quotes."
        )
