"""Bytes to text, and text to numbered lines, a bounded piece at a time."""

import codecs
from collections.abc import Iterable, Iterator
from typing import IO

import polars as pl
from charset_normalizer import from_bytes

from wenlei.data.part import CHUNK_BYTES, numbered
from wenlei.errors import WenleiError

LONGEST_RECORD = 16_000_000  # characters in a line, a quoted cell, a JSON record or a folder's file
_ENCODINGS = ["utf_8", "gb18030", "cp950", "utf_16"]
_INSIDE_A_CHARACTER = bytes(range(0x30, 0x100))  # no multi-byte character of these has a lower byte


def decoded(file: IO[bytes], source: str) -> Iterator[str]:
    """A file's text in pieces, without its byte-order mark."""
    data = file.read(CHUNK_BYTES)
    match = from_bytes(_whole_characters(data), cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
    # Bytes that fit no encoding fail below, where the line is known.
    decoder = codecs.getincrementaldecoder(match.encoding if match else "utf_8")()
    line = 1
    try:
        text = decoder.decode(data).lstrip("\ufeff")
        while data:
            yield text
            line += text.count("\n")
            data = file.read(CHUNK_BYTES)
            text = decoder.decode(data, final=not data)
    except UnicodeDecodeError as error:
        line += error.object[: error.start].count(b"\n")
        raise WenleiError(
            f"{source}, line {line}: the bytes {error.object[error.start : error.start + 4].hex(' ')} "
            "are not text. The file is damaged, mixes encodings, or is not in UTF-8, GB18030, Big5 or "
            "UTF-16. Save it as UTF-8."
        ) from error


def _whole_characters(data: bytes) -> bytes:
    """The first piece of a file, cut so that it does not end within a character."""
    if len(data) < CHUNK_BYTES:
        return data
    end = len(data[:-1].rstrip(_INSIDE_A_CHARACTER))
    return data[: end + end % 2 if data.startswith((codecs.BOM_LE, codecs.BOM_BE)) else end]


def too_long(place: str) -> WenleiError:
    return WenleiError(f"{place}: a record is longer than {LONGEST_RECORD:,} characters. Split it.")


def line_blocks(pieces: Iterable[str], source: str) -> Iterator[pl.DataFrame]:
    """Blocks of whole lines, as the columns `line` (its number) and `text`."""
    first, unfinished, line_end = 1, "", ""
    for piece in pieces:
        line_end = line_end or _line_end(piece)
        lines = (unfinished + piece).split(line_end)
        if len(lines[0]) > LONGEST_RECORD:
            raise too_long(f"{source}, line {first}")
        unfinished = lines.pop()
        if lines:
            yield _block(lines, first)
            first += len(lines)
    if unfinished:
        yield _block([unfinished], first)


def _line_end(opening: str) -> str:
    """A lone CR ends lines only in an old Mac file; elsewhere it is a stray within a text."""
    returns = opening.count("\r")
    is_mac = (returns > 1 and opening.endswith("\r")) or returns > opening.count("\n")
    return "\r" if is_mac and "\r\n" not in opening else "\n"


def _block(lines: list[str], first: int) -> pl.DataFrame:
    text = pl.Series(lines, dtype=pl.String).str.strip_chars_end("\r")
    return pl.DataFrame({"line": numbered(first, len(lines)), "text": text})
