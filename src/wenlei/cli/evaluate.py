"""`wenlei evaluate`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from wenlei.cli import options
from wenlei.cli.models import load_model, read_for
from wenlei.cli.scores import print_scores
from wenlei.cli.terminal import notice


def evaluate(
    model_path: options.Model,
    data: options.Data,
    as_json: options.Json = False,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a report that opens offline.")
    ] = None,
    text: options.TextColumns = None,
    label: options.LabelColumn = None,
    sheet: options.Sheet = None,
    label_separator: options.LabelSeparator = None,
    cascade: options.Cascade = None,
) -> None:
    """Score a model on labelled texts."""
    if html is not None:
        options.check_page_output(html, [model_path, data])
    model = load_model(model_path, cascade)
    corpus = read_for(model, data, text=text, label=label, sheet=sheet, label_separator=label_separator)
    notice(corpus.describe())
    evaluation = model.evaluate(corpus)
    if html is not None:
        from wenlei.evaluation.report import write_report

        write_report(evaluation, html, title=f"{model_path.name} on {Path(corpus.source).name}")
        notice(f"Wrote {html}.")
    if as_json:
        print(json.dumps(evaluation.to_dict(), ensure_ascii=False, indent=2))
    else:
        print_scores(evaluation, "rows")
