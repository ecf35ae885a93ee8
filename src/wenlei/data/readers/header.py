"""Find the header among the first rows of a table, below any title."""

import re
from collections.abc import Sequence
from statistics import median

from wenlei.data.cells import are_figures, repeat_like_labels, variety
from wenlei.data.names import folded, is_column_name, is_given_name, label_names, text_names
from wenlei.data.part import Request

Rows = Sequence[Sequence[str]]  # trimmed cells, "" where empty
SAMPLE_ROWS = 2000
_DEEPEST_HEADER = 30
_NAME = re.compile(r"[^。！？，!?]{1,40}")


def find_header(rows: Rows, request: Request) -> int | None:
    """The header's index. In doubt there is none, since a row taken for a header is lost."""
    named = find_named_header(rows, request)
    if named is not None:
        return named
    return next((index for index in _widening(rows) if _stands_apart(rows, index, request)), None)


def find_named_header(rows: Rows, request: Request) -> int | None:
    """The index of a header that shows itself by familiar column names."""
    widening = _widening(rows)
    best, most = None, 1
    for index, row in enumerate(rows[:_DEEPEST_HEADER]):
        names = [cell for cell in row if cell and is_column_name(cell, request)]
        # Only a text name beside a label name may push aside full rows, such as export details.
        if text_names(names) and label_names(names):
            if not any(
                _holds_data(rows, above, request) for above in range(index) if _filled(rows[above]) > 1
            ):
                return index
        elif index in widening and len(names) >= most and _can_be_header(rows, index, request):
            best, most = index, len(names)
    return best


def column(rows: Rows, position: int) -> list[str]:
    """The filled cells at `position`."""
    return [row[position] for row in rows if position < len(row) and row[position]]


def _filled(row: Sequence[str]) -> int:
    return sum(map(bool, row))


def _widening(rows: Rows) -> list[int]:
    """The rows with more cells than any above them: all that is above may be a title."""
    counts = [_filled(row) for row in rows[:_DEEPEST_HEADER]]
    return [index for index, count in enumerate(counts) if count > max(counts[:index], default=0)]


def _can_be_header(rows: Rows, index: int, request: Request) -> bool:
    # A narrow row is one `Date: …` line of export details above a wider table.
    is_wide = 2 * _filled(rows[index]) >= median(map(_filled, rows[index:]))
    return is_wide and not _holds_data(rows, index, request)


def _holds_data(rows: Rows, index: int, request: Request) -> bool:
    """Whether a cell of the row is a label, though it may read like a name, as 问题 and 评论 do."""
    row = rows[index]
    below = [other for other in rows[index + 1 :] if other != row]  # joined files repeat their header
    columns = [column(below, position) for position in range(len(row))]
    most_said = max(map(variety, columns))
    return any(
        cell in cells
        or (cell in request.known_classes and not cell.isdecimal())
        or (text_names([cell]) and repeat_like_labels(cells) and 3 * variety(cells) < most_said)
        for cell, cells in zip(row, columns, strict=True)
        if cell and not is_given_name(cell, request) and folded(cell) not in ("text", "label")
    )


def _stands_apart(rows: Rows, index: int, request: Request) -> bool:
    """Whether a row of unfamiliar names is plainly of another kind than the rows below it."""
    row, below = rows[index], rows[index + 1 :]
    names = [cell for cell in row if cell]
    if len(names) < 2 or not all(_NAME.fullmatch(name) and not are_figures([name]) for name in names):
        return False
    if not _can_be_header(rows, index, request):
        return False
    if text_names(names) and label_names(names):
        return True
    # A stray separator widens a row of data and shifts its label, and so makes it look like a header.
    if any(_filled(rows[above]) > 1 and _holds_data(rows, above, request) for above in range(index)):
        return False
    if _filled(row) > max(map(_filled, below), default=0) and any(names[-1] in other for other in below):
        return False
    columns = [
        (name, cells) for position, name in enumerate(row) if name and (cells := column(below, position))
    ]
    if any(are_figures(cells) for _, cells in columns):
        return True
    if not any(repeat_like_labels(cells) for _, cells in columns):
        return False
    # The row's label is found nowhere below; its text must not look like the others either.
    name, texts = max(columns, key=lambda pair: sum(map(len, pair[1])))
    if name.isascii() and not any(text.isascii() for text in texts):
        return True
    is_unusually_short = len(name) <= 6 and sum(len(text) > len(name) for text in texts) >= 0.9 * len(texts)
    return is_unusually_short or bool(text_names([name]))
