"""Choose the text and label columns: as told, as a model remembers, by name, then by content."""

import re
from collections.abc import Sequence

from wenlei.data.cells import (
    are_classes,
    are_dates,
    are_figures,
    are_words,
    repeat_like_labels,
    trimmed,
    variety,
)
from wenlei.data.names import CORRECTED, folded, is_side_column, label_names, text_names
from wenlei.data.part import Part, Request
from wenlei.errors import WenleiError, listed

_SAMPLE_ROWS = 5000
_FEW_ROWS = 20  # too few for labels to show themselves by recurring
_CLEAR_LEAD = 1.5  # how much more a column must say than the next to be the text


def choose_columns(part: Part, request: Request) -> tuple[tuple[str, ...], str | None]:
    """The text columns, and the label column if there is one."""
    chooser = _Chooser(part, request)
    label = None if request.label is None else chooser.find(request.label, "label")
    texts = tuple(dict.fromkeys(chooser.find(name, "text") for name in request.text))
    if label in texts:
        raise WenleiError(f'{request.source}: "{label}" cannot be both the text and the label. Name another.')
    texts = texts or chooser.remembered_texts() or (chooser.text(besides=label),)
    if request.labelled is False:
        return texts, None
    label = label or chooser.label(besides=texts)
    if label is None and request.labelled:
        raise chooser.refusal("no label column among", chooser.names, "label", "Add one, or name it")
    return texts, label


class _Chooser:
    def __init__(self, part: Part, request: Request) -> None:
        self.part, self.request, self.names = part, request, part.table.columns

    def cells(self, name: str) -> list[str]:
        """Filled cells from all over the column, since files are often sorted by class."""
        column = self.part.table[name].alias("").drop_nulls()
        sample = column.sample(_SAMPLE_ROWS, seed=0) if len(column) > _SAMPLE_ROWS else column
        return [cell for cell in trimmed(sample).to_list() if cell]

    def refusal(self, problem: str, names: Sequence[str], option: str, remedy: str) -> WenleiError:
        return WenleiError(
            f"{self.request.source} has {problem} {listed(names)}. "
            f"{remedy} with --{option} ({option}= in Python)."
        )

    def named(self, wanted: str) -> str | None:
        if wanted in self.names:
            return wanted
        return next((name for name in self.names if folded(name) == folded(wanted)), None)

    def find(self, wanted: str, option: str) -> str:
        if (name := self.named(wanted)) is not None:
            return name
        if wanted.isdecimal() and 1 <= int(wanted) <= len(self.names):
            return self.names[int(wanted) - 1]
        raise self.refusal(
            f'no column "{wanted}" among', self.names, option, "Give a name, or a position from 1,"
        )

    def remembered_texts(self) -> tuple[str, ...]:
        known = self.request.known_text
        found = {wanted: self.named(wanted) for wanted in known}
        missing = [wanted for wanted, name in found.items() if name is None]
        # A remembered position holds the labels in a file that has them in the other order.
        if len(missing) == len(known) or (
            not self.part.named_columns and self._with_known_classes(list(filter(None, found.values())))
        ):
            return ()
        is_plain_lines = len(self.names) == 1 and not self.part.named_columns
        if missing and not is_plain_lines:
            problem = f"no column {listed(missing)}, which the model was trained on, among"
            raise self.refusal(problem, self.names, "text", "Add it, or name the columns to use")
        return tuple(name for name in found.values() if name is not None)

    def text(self, besides: str | None) -> str:
        names = [name for name in self.names if name != besides]
        candidates = next(iter(text_names(names)), [])
        if len(candidates) == 1:
            return candidates[0]
        if not candidates:
            labels = next(iter(label_names(names)), [])
            candidates = [name for name in names if name not in labels and not is_side_column(name)]
            if len(self.names) == 1 and candidates:
                return candidates[0]
        said = {
            name: variety(set(cells) - self.request.known_classes)
            for name in candidates
            if are_words(cells := self.cells(name))
        }
        if not said:
            raise self.refusal("no text column among", self.names, "text", "Add one, or name it")
        close = [name for name in said if said[name] * _CLEAR_LEAD >= max(said.values())]
        if len(close) > 1:
            raise self.refusal("several possible text columns:", close, "text", "Name one or more")
        return close[0]

    def label(self, besides: Sequence[str]) -> str | None:
        names = [name for name in self.names if name not in besides]
        candidates = self._labels_by_name(names) or self._labels_by_content(names)
        if len(candidates) > 1:
            remedy = "Name one" if self.request.labelled else "Give labelled=False, or name one"
            raise self.refusal("several possible label columns:", candidates, "label", remedy)
        return candidates[0] if candidates else None

    def _labels_by_name(self, names: list[str]) -> list[str]:
        known = self.request.known_label
        groups = label_names(names, known and self.named(known))
        if len(groups) < 2 and not self.request.known_classes:
            return groups[0] if groups else []
        for group in groups:
            if fitting := self._with_known_classes(group):
                return fitting
        # CLUE and Hugging Face files keep a code in `label` and the class's name beside it.
        spelt = [name for name in names if re.fullmatch("label_(desc?|name|text)", folded(name))]
        if spelt and not groups[0][0].endswith(CORRECTED) and are_figures(self.cells(groups[0][0])):
            return spelt
        return groups[0] if groups else []

    def _with_known_classes(self, names: list[str]) -> list[str]:
        return [name for name in names if are_classes(self.cells(name), self.request.known_classes)]

    def _labels_by_content(self, names: list[str]) -> list[str]:
        names = [name for name in names if not is_side_column(name)]
        if fitting := self._with_known_classes(names):
            return fitting
        columns = {name: cells for name in names if (cells := self.cells(name)) and not are_dates(cells)}
        recurring = [name for name, cells in columns.items() if repeat_like_labels(cells)]
        varied = [name for name in recurring if len(set(columns[name])) > 1]
        if varied or recurring:
            return varied or recurring
        if len(columns) == 1:  # the only other column, unless it is plainly one value a row
            [(name, cells)] = columns.items()
            if len(cells) <= _FEW_ROWS or (self.request.labelled and len(set(cells)) < 0.9 * len(cells)):
                return [name]
        return []
