"""Arguments that several commands share."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from wenlei.errors import WenleiError
from wenlei.files import local_path

Model = Annotated[Path, typer.Argument(metavar="MODEL", help="A model file.")]
Data = Annotated[
    str, typer.Argument(metavar="DATA", help="Labelled texts: a file, a folder, or - for standard input.")
]
TextColumns = Annotated[
    list[str] | None,
    typer.Option(
        "--text", metavar="COLUMN", help="The text column, by name or position. Repeat it to join several."
    ),
]
LabelColumn = Annotated[str | None, typer.Option("--label", metavar="COLUMN", help="The label column.")]
Sheet = Annotated[
    str | None, typer.Option("--sheet", metavar="SHEET", help="A workbook's sheet, by name or position.")
]
LabelSeparator = Annotated[
    str | None,
    typer.Option(
        "--label-separator", metavar="TEXT", help="What parts the labels in a cell; '' for one label a cell."
    ),
]
OtherColumns = Annotated[
    list[str] | None,
    typer.Option(
        "--with", metavar="COLUMN=VALUE", help="Another column that the model needs beside a typed text."
    ),
]
Output = Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")]
Assignments = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="A setting of the method. Repeatable.")
]
Seed = Annotated[int | None, typer.Option("--seed", metavar="N", help="The same as --set seed=N.")]
Cascade = Annotated[
    bool | None,
    typer.Option(
        "--cascade/--no-cascade",
        help="For an `accurate` model: let settled texts skip the encoder, or send them all through it.",
        show_default=False,
    ),
]
Host = Annotated[str, typer.Option(metavar="ADDRESS", help="Where to listen; 0.0.0.0 for every network.")]
Port = Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 for any free one.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def parse_settings(assignments: Iterable[str], seed: int | None = None) -> dict[str, Any]:
    from wenlei.methods.settings import parse_value

    settings = {
        name: parse_value(value) for name, value in (assignment("--set", each) for each in assignments)
    }
    return settings if seed is None else settings | {"seed": seed}


def typed_record(text: str, others: Iterable[str] | None) -> str | dict[str, str]:
    columns = dict(assignment("--with", each) for each in others or ())
    return columns | {"text": text} if columns else text


def assignment(option: str, written: str) -> tuple[str, str]:
    name, equals, value = (part.strip() for part in written.partition("="))
    if not equals:
        raise WenleiError(f"{option} {written} has no value. Write it as name=value.")
    return name, value


def check_output(output: Path, inputs: Iterable[str | Path | None]) -> None:
    """Refuse, before any work, an output that cannot be written or that would replace an input or a model."""
    from wenlei.store.model_file import is_model

    _check_place(output, inputs)
    if is_model(output):
        raise WenleiError(f"{output} is a model. Name another file, or delete it first.")


def check_page_output(output: Path, inputs: Iterable[str | Path | None]) -> None:
    from wenlei.store.model_file import would_destroy

    check_output(output, inputs)
    if output.suffix.lower() not in ("", ".html", ".htm") and would_destroy(output):
        raise WenleiError(f"{output} exists and is not a page. Name a file that ends in .html.")


def check_model_output(output: Path, inputs: Iterable[str | Path | None]) -> None:
    from wenlei.store.model_file import would_destroy

    _check_place(output, inputs)
    if would_destroy(output):
        raise WenleiError(f"{output} exists and is not a model. Name another file, or delete it first.")


def _check_place(output: Path, inputs: Iterable[str | Path | None]) -> None:
    target = local_path(output).resolve()
    if not target.parent.is_dir() or target.is_dir():
        raise WenleiError(f"Cannot write {output}. Name a file in a folder that exists.")
    if any(_is_within(target, source) for source in inputs if source):
        raise WenleiError(f"Writing {output} would overwrite the input. Name another file.")


def _is_within(target: Path, source: str | Path) -> bool:
    """Whether `target` exists and is `source`, by any name, or lies in that folder."""
    try:
        read = os.fstat(0) if source == "-" else local_path(source).stat()
        return any(os.path.samestat(place.stat(), read) for place in (target, *target.parents))
    except OSError:
        return False
