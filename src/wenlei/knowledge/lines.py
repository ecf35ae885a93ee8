"""A knowledge file's lines, a bounded block at a time."""

import os
from collections.abc import Iterator

import polars as pl

from wenlei.data.readers.decode import decoded, line_blocks
from wenlei.errors import WenleiError
from wenlei.files import local_path
from wenlei.knowledge.compressed import open_decompressed


def text_lines(source: str | os.PathLike[str]) -> Iterator[pl.DataFrame]:
    """Blocks with the columns `line` and `text`, from a plain or compressed file."""
    path = local_path(source)
    if path.suffix.lower() in (".xlsx", ".xls"):
        raise WenleiError(f"{source} is a workbook. Save it as CSV or as tab-separated text.")
    try:
        with open_decompressed(path) as file:
            yield from line_blocks(decoded(file, str(source)), str(source))
    except OSError as error:
        raise WenleiError(f"Cannot read {source}: {error.strerror or error}. Check the path.") from error
