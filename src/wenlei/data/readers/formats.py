"""Open a source and hand it to the reader for its format."""

import gzip
import signal
import sys
import zlib
from collections.abc import Iterator
from contextlib import nullcontext
from io import SEEK_END, BufferedReader, BytesIO
from itertools import chain
from pathlib import Path
from typing import IO, cast

from wenlei.data.cells import table_bytes
from wenlei.data.part import CHUNK_BYTES, Part, Request
from wenlei.data.readers.budget import Budget
from wenlei.data.readers.decode import decoded
from wenlei.data.readers.folder import read_folder
from wenlei.data.readers.lines import read_lines
from wenlei.data.readers.parquet import read_parquet
from wenlei.data.readers.records import is_json, read_records
from wenlei.errors import WenleiError

_GZIP, _PARQUET, _WORKBOOKS = b"\x1f\x8b", b"PAR1", (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_parts(path: Path | None, request: Request, whole: bool = False) -> Iterator[Part]:
    """The rows of a file, a folder or (for None) standard input.

    A caller that keeps the `whole` source in memory is refused one that unpacks to too much.
    """
    if sys.platform != "win32":
        # Under the handler that Polars installs, Ctrl-C would wait for a pipe's next byte.
        signal.siginterrupt(signal.SIGINT, True)
    try:
        if path and path.is_dir():
            yield from read_folder(path)
            return
        with path.open("rb") if path else nullcontext(sys.stdin.buffer) as file:
            yield from (_read_whole if whole else _read_file)(file, path, request)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise WenleiError(f"{request.source} is a damaged or unfinished gzip file. Copy it again.") from error
    except OSError as error:
        name = error.filename or request.source
        raise WenleiError(f"Cannot read {name}: {error.strerror or error}. Check the path.") from error


def _read_whole(file: IO[bytes], path: Path | None, request: Request) -> Iterator[Part]:
    if not (path and path.is_file()):  # a pipe's size is known only at its end
        file = BytesIO(file.read())
    budget = Budget(request.source, file.seek(0, SEEK_END))
    file.seek(0)
    if file.read(len(_GZIP)) == _GZIP:
        _check_gzip(file, request.source)
    file.seek(0)
    for part in _read_file(file, path, request, whole=True):
        budget.spend(table_bytes(part.table))
        yield part


def _check_gzip(file: IO[bytes], source: str) -> None:
    """Unpacking alone is many times quicker than parsing, and the size that a gzip states wraps at 4 GB."""
    file.seek(0)
    with gzip.GzipFile(fileobj=file) as unpacked:
        while unpacked.read(CHUNK_BYTES):
            Budget(source, file.tell()).require(unpacked.tell())


def _read_file(file: IO[bytes], path: Path | None, request: Request, whole: bool = False) -> Iterator[Part]:
    """The first bytes tell the format, since files are often misnamed and a pipe has no name."""
    buffered = file if isinstance(file, BufferedReader) else BufferedReader(file)  # type: ignore[type-var]
    magic = buffered.peek(4)[:4]
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix if path else ""
    if magic in _WORKBOOKS:
        from wenlei.data.readers.workbook import read_workbook

        yield read_workbook(buffered.read(), request)
    elif request.sheet is not None:
        raise WenleiError(f"{request.source} is not a workbook. Leave out --sheet (sheet= in Python).")
    elif magic == _PARQUET:
        data = path if path and path.is_file() else buffered.read()
        yield from read_parquet(data, request.source, whole)
    elif magic and suffix in (".xlsx", ".xls", ".parquet"):
        raise WenleiError(
            f"{request.source} is not a real {suffix} file. Save it again in that format or, "
            "if it holds text, rename it to .csv."
        )
    else:
        unpacked = gzip.GzipFile(fileobj=buffered) if magic.startswith(_GZIP) else buffered
        pieces = decoded(cast(IO[bytes], unpacked), request.source)
        opening = next(pieces, "")
        pieces = chain([opening], pieces)
        yield from (
            read_records(pieces, request) if is_json(opening, suffix) else read_lines(pieces, suffix, request)
        )
