"""Opening and saving models, as several commands do."""

from __future__ import annotations

import time
from pathlib import Path
from typing import TYPE_CHECKING

import wenlei
from wenlei.files import local_path

if TYPE_CHECKING:
    from wenlei import Classifier, Corpus


def load_model(path: Path, cascade: bool | None = None) -> Classifier:
    model = wenlei.load(path)
    return model if cascade is None else model.set_params(cascade=cascade)


def read_for(
    model: Classifier,
    source: str,
    *,
    labelled: bool = True,
    text: list[str] | None = None,
    label: str | None = None,
    sheet: str | None = None,
    label_separator: str | None = None,
) -> Corpus:
    """Where the user names no column, those that the model was trained on are preferred."""
    known = model.trained_on
    return wenlei.read(
        source,
        text=text,
        label=label,
        sheet=sheet,
        label_separator=known.label_separator if label_separator is None else label_separator,
        labelled=labelled,
        known_text=known.text,
        known_label=known.label,
        known_classes=[str(each) for each in model.classes_],
    )


def checkpoints_of(output: Path) -> Path:
    return local_path(f"{output}.training")


def save_model(model: Classifier, output: Path, started: float) -> str:
    """Save it, clear its checkpoints, and return a line that says so."""
    from wenlei.evaluation.task import clear_checkpoints

    model.save(output)
    clear_checkpoints(checkpoints_of(output))
    megabytes, seconds = local_path(output).stat().st_size / 1e6, time.perf_counter() - started
    return f"Saved {output}: {len(model.classes_):,} classes, {megabytes:.1f} MB, {seconds:.1f} s."
