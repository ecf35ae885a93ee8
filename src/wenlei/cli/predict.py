"""`wenlei predict`."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import wenlei
from wenlei.cli import options
from wenlei.cli.models import load_model
from wenlei.cli.terminal import notice, plain, progress_bar

if TYPE_CHECKING:
    import polars as pl

    from wenlei import Classifier, Corpus


def predict(
    model_path: options.Model,
    source: Annotated[
        str | None, typer.Argument(metavar="[FILE]", help="Texts to label, or - for standard input.")
    ] = None,
    typed: Annotated[
        list[str] | None, typer.Option("-t", metavar="TEXT", help="A text to label. Repeatable.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="A .csv, .tsv, .xlsx, .jsonl or .parquet file."),
    ] = None,
    format: Annotated[
        str | None,
        typer.Option("--format", metavar="NAME", help="The output format, where no extension gives it."),
    ] = None,
    top: Annotated[int | None, typer.Option(min=1, metavar="K", help="Give the K likeliest labels.")] = None,
    min_confidence: Annotated[
        float, typer.Option(min=0, max=1, metavar="P", help="Leave out labels that are less sure than this.")
    ] = 0,
    text: options.TextColumns = None,
    sheet: options.Sheet = None,
    others: options.OtherColumns = None,
    cascade: options.Cascade = None,
) -> None:
    """Label texts. The output keeps every input row and column, and adds a label and its confidence."""
    if typed and source is not None:
        raise wenlei.WenleiError("Give either a file or texts with -t, not both.")
    if others and not typed:
        raise wenlei.WenleiError("--with goes with -t. A file gives its own columns.")
    if not typed and source is None and sys.stdin.isatty():
        raise wenlei.WenleiError(
            "There is nothing to label. Give a file, or a text with -t (--text names a column)."
        )
    if output is not None:
        options.check_output(output, [model_path, None if typed else source or "-"])
    model = load_model(model_path, cascade)
    records = [options.typed_record(each, others) for each in typed or ()]
    if typed and output is None and format is None:
        _print_labels(model, records, top, min_confidence)
        return

    from wenlei.data.write import open_writer
    from wenlei.workflows.labelling import with_predictions

    rows = labelled = 0
    with open_writer(output, format) as writer, progress_bar(shown=output is not None) as progress:
        for table, texts in (
            [(_table_of(records), records)] if typed else _streamed(model, source or "-", text, sheet)
        ):
            ranking = model.rank(texts, top, min_confidence=min_confidence)
            writer.write(with_predictions(table, ranking, model))
            rows, labelled = rows + len(table), labelled + int(ranking.accepted[:, 0].sum())
            progress(f"{rows:,} rows", rows, None)
    rest = " The others are empty, unfamiliar or too doubtful." * (labelled < rows)
    notice(f"Labelled {labelled:,} of {rows:,} rows{f' into {output}' if output else ''}.{rest}")


def _print_labels(model: Classifier, texts: list[Any], top: int | None, min_confidence: float) -> None:
    """A line a text: labels and confidences in turn, between tabs."""
    columns, confidences, accepted = model.rank(texts, top, min_confidence=min_confidence)
    for labels, sure, given in zip(model.classes_[columns], confidences, accepted, strict=True):
        pairs = [
            f"{plain(label)}\t{value:.4f}" for label, value in zip(labels[given], sure[given], strict=True)
        ]
        print("\t".join(pairs) or f"\t{sure[0]:.4f}")


def _table_of(records: list[Any]) -> pl.DataFrame:
    import polars as pl

    rows = [{"text": each} if isinstance(each, str) else each for each in records]
    # Bytes that the shell's locale could not decode arrive as lone surrogates, which no file can hold.
    return pl.DataFrame(
        [{name: cell.encode(errors="replace").decode() for name, cell in row.items()} for row in rows]
    )


def _streamed(
    model: Classifier, source: str, text: list[str] | None, sheet: str | None
) -> Iterator[tuple[pl.DataFrame, Corpus]]:
    from wenlei.data.read import stream

    classes = [str(each) for each in model.classes_]
    chunks = stream(source, text=text, sheet=sheet, known_text=model.trained_on.text, known_classes=classes)
    for position, corpus in enumerate(chunks):
        if position == 0:
            notice(f"{corpus.source}: {', '.join(corpus.choices())}")
        yield corpus.table, corpus
