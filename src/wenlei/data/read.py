"""Read a file of texts, whole or a chunk at a time."""

import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl

from wenlei.data.cells import joined_text, trimmed
from wenlei.data.columns import choose_columns
from wenlei.data.corpus import Columns, Corpus
from wenlei.data.labels import class_names, parse_labels
from wenlei.data.part import Part, Request
from wenlei.data.readers.formats import read_parts
from wenlei.errors import WenleiError
from wenlei.files import local_path

Source = str | os.PathLike[str]
Names = str | int | Sequence[str | int] | None


def read(
    path: Source,
    *,
    text: Names = None,
    label: str | int | None = None,
    sheet: str | int | None = None,
    label_separator: str | None = None,
    labelled: bool | None = None,
    known_text: Sequence[str] = (),
    known_label: str | None = None,
    known_classes: Collection[str] = (),
) -> Corpus:
    """Read a file, a folder or "-" (standard input). Only wholly blank rows are left out.

    Args:
        text: The text column, or several to join, by name or by position from 1.
        label: The label column, likewise.
        sheet: A workbook's sheet, likewise.
        label_separator: What stands between the labels in a cell; "" if a cell is always one label.
        labelled: True refuses a file without labels, False ignores them, None reads any there are.
        known_text, known_label, known_classes: A trained model's columns and classes, which are
            preferred to guessing when the file has them.
    """
    location, source = _locate(path)
    request = Request(
        source,
        text=_names(text),
        label=None if label is None else str(label),
        sheet=sheet,
        label_separator=label_separator,
        labelled=True if label is not None and labelled is None else labelled,
        known_text=_names(known_text),
        known_label=known_label,
        known_classes=frozenset(known_classes),
    )
    every_part = read_parts(location, request, whole=True)
    parts = [part for part in map(_without_blank_rows, every_part) if part.table.height]
    if not parts:
        raise _no_rows(source)
    table, lines = pl.concat(part.table for part in parts), pl.concat(part.lines for part in parts)
    whole = replace(parts[0], table=table, lines=lines)
    return _with_columns(whole, location, request)


def _with_columns(
    whole: Part, location: Path | None, request: Request, known: Columns | None = None
) -> Corpus:
    told = Columns(request.text, request.label, request.label_separator)
    choose_again = partial(_with_columns, whole, location, request)
    if known is not None:
        separator = known.label_separator if told.label_separator is None else told.label_separator
        request = replace(request, known_text=known.text, known_label=known.label, label_separator=separator)
    text_columns, label_column = choose_columns(whole, request)
    corpus = replace(_unlabelled(whole, text_columns, request.source), told=told, choose_again=choose_again)
    if label_column is None:
        return corpus
    names = class_names(whole, label_column, location, request) if location else None
    labels, notes = parse_labels(whole.table[label_column] if names is None else names, request)
    notes = (*whole.notes, *notes, *(() if names is None else ("class names from class.txt",)))
    return replace(corpus, labels=labels, label_column=label_column, notes=notes)


def read_like(corpus: Corpus, path: Source, sheet: str | int | None = None) -> Corpus:
    """Further labelled rows, such as a test file's, read as `corpus` was."""
    told, known = corpus.told, corpus.columns()
    return read(
        path,
        text=told.text,
        label=told.label,
        sheet=sheet,
        label_separator=told.label_separator,
        labelled=True,
        known_text=known.text,
        known_label=known.label,
        known_classes=corpus.classes(),
    )


def stream(
    path: Source,
    *,
    text: Names = None,
    sheet: str | int | None = None,
    known_text: Sequence[str] = (),
    known_classes: Collection[str] = (),
) -> Iterator[Corpus]:
    """Read as `read` does, but in chunks of bounded size, without labels, and keeping blank rows."""
    location, source = _locate(path)
    request = Request(
        source,
        text=_names(text),
        sheet=sheet,
        labelled=False,
        known_text=_names(known_text),
        known_classes=frozenset(known_classes),
    )
    text_columns: tuple[str, ...] = ()
    for part in read_parts(location, request):
        if part.table.height:
            text_columns = text_columns or choose_columns(part, request)[0]
            for chunk in part.chunks():
                yield _unlabelled(chunk, text_columns, source)
    if not text_columns:
        raise _no_rows(source)


def first_rows(path: Source, count: int, sheet: str | int | None = None) -> pl.DataFrame:
    """A look at a table whose text and label columns are not chosen yet."""
    location, source = _locate(path)
    for part in map(_without_blank_rows, read_parts(location, Request(source, sheet=sheet))):
        if part.table.height:
            return part.table.head(count)
    raise _no_rows(source)


def _locate(path: Source) -> tuple[Path | None, str]:
    """The path (None for standard input), and its name in messages."""
    if not isinstance(path, str | os.PathLike) or path == "":
        raise WenleiError(f"Give the path of a file or a folder to read, not {repr(path)[:60]}.")
    name = os.fspath(path)
    return (None, "standard input") if name == "-" else (local_path(name), name)


def _names(columns: Names) -> tuple[str, ...]:
    if columns is None:
        return ()
    return (str(columns),) if isinstance(columns, str | int) else tuple(map(str, columns))


def _no_rows(source: str) -> WenleiError:
    return WenleiError(f"{source} has no rows. Give a file with one text on each row.")


def _without_blank_rows(part: Part) -> Part:
    blank = pl.int_range(part.table.height, eager=True)
    for column in part.table:  # few rows outlast the first column, so the others cost little
        if column.null_count() < len(column):
            blank = blank.filter(trimmed(column.alias("").gather(blank)) == "")
        if blank.is_empty():
            return part
    kept = ~pl.int_range(part.table.height, eager=True).is_in(blank.implode())
    return replace(part, table=part.table.filter(kept), lines=part.lines.filter(kept))


def _unlabelled(part: Part, text_columns: tuple[str, ...], source: str) -> Corpus:
    return Corpus(
        texts=joined_text(part.table[name] for name in text_columns).to_list(),
        labels=None,
        lines=part.lines.to_list(),
        table=part.table,
        source=source,
        sheet=part.sheet,
        text_columns=text_columns,
        label_column=None,
        named_columns=part.named_columns,
        unit=part.unit,
        notes=part.notes,
    )
