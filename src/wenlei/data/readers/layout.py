"""Tell from its first lines how a text file is laid out."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import polars as pl

from wenlei.data.cells import are_classes, are_figures, repeat_like_labels
from wenlei.data.names import column_names, folded, is_column_name
from wenlei.data.part import Request
from wenlei.data.readers.dialects import NO_SEPARATOR, TEXT, Dialect, Pattern, Separated
from wenlei.data.readers.header import SAMPLE_ROWS, Rows, column, find_header, find_named_header

MOST_COLUMNS = 16_384
_TAG = r"__label__[^\s,]+"
_FASTTEXT = Pattern(
    [TEXT.str.extract_all(_TAG).list.join(" "), TEXT.str.replace_all(rf"{_TAG}(\s*,)?\s*", "")]
)
_LABEL_FIRST = Pattern([TEXT.str.extract(r"^\s*(\S+)\s+\S"), TEXT.str.extract(r"^\s*(?:\S+\s+)?(\S.*)")])
_LABEL_LAST = Pattern([TEXT.str.replace(r"(\S)\s+\S+\s*$", "${1}"), TEXT.str.extract(r"\S\s+(\S+)\s*$")])
_WHOLE_LINE = Pattern([TEXT])
_SEPARATED = [
    Separated("_!_", "never"),
    Separated("\t", "if_evident"),
    Separated(",", "always"),
    Separated(";", "always"),
    Separated("|", "never"),
    Separated("，", "never"),
]
_TOUTIAO = ["id", "code", "label", "title", "keywords"]
_ENOUGH_ROWS = 5  # fewer lines can share a shape by chance


@dataclass(frozen=True)
class Layout:
    dialect: Dialect
    names: list[str]
    header_line: int = 0  # 0 without a header


@dataclass(frozen=True)
class _Trial:
    """The first lines, cut one way."""

    dialect: Dialect
    rows: Rows  # those that are not blank
    lines: list[int]

    @classmethod
    def of(cls, dialect: Dialect, sample: pl.DataFrame) -> "_Trial":
        cut = replace(dialect).cut(sample, last=True).rows  # a copy, since a dialect gathers evidence
        cells = (
            cut["cells"].list.head(MOST_COLUMNS + 1).list.eval(pl.element().str.strip_chars().fill_null(""))
        )
        filled = cells.list.join("") != ""
        return cls(replace(dialect), cells.filter(filled).to_list(), cut["line"].filter(filled).to_list())

    @property
    def width(self) -> int:
        counts = Counter(len(row) for row in self.rows if len(row) > 1)
        return max(counts, key=counts.__getitem__, default=1)

    def share(self, start: int = 0) -> float:
        """The share of rows from `start` on that have the usual number of cells."""
        width, rows = self.width, self.rows[start:]
        return sum(len(row) == width > 1 for row in rows) / max(len(rows), 1)

    def layout(self, header: int | None, names: list[str] | None = None) -> Layout:
        if header is None:
            return Layout(self.dialect, names or column_names([], self.width))
        return Layout(
            self.dialect, column_names(self.rows[header], len(self.rows[header])), self.lines[header]
        )


def find_layout(block: pl.DataFrame, suffix: str, request: Request) -> Layout:
    """The first layout that the evidence supports. Without evidence, each line is one text."""
    sample = block.head(SAMPLE_ROWS)
    present = (each for each in _SEPARATED if sample["text"].str.contains(each.separator, literal=True).any())
    trials = []
    for dialect in present:
        trial, usual = _Trial.of(dialect, sample), _is_usual(dialect, suffix)
        header = find_named_header(trial.rows, request)
        if header is not None and _heads_a_table(trial, header, usual, request):
            return trial.layout(header)
        trials.append((trial, dialect, usual))
    if sample["text"].str.contains(rf"^\s*{_TAG}|\s{_TAG}\s*$").any():
        return Layout(_FASTTEXT, ["label", "text"])

    is_table = suffix in (".csv", ".tsv")
    whole = _Trial.of(Separated(NO_SEPARATOR, "if_evident") if is_table else _WHOLE_LINE, sample)
    # In a plain text file, a first line that reads "内容" is a text unless the caller names it.
    may_have_header = is_table or (whole.rows and folded(whole.rows[0][0]) in map(folded, request.text))
    if may_have_header and find_named_header(whole.rows, request) == 0:
        return whole.layout(0)
    for trial, dialect, usual in trials:
        if _is_table(trial, dialect, usual, request):
            if dialect.separator == "_!_" and trial.width in (4, 5):
                return trial.layout(find_named_header(trial.rows, request), _TOUTIAO[: trial.width])
            return trial.layout(find_header(trial.rows, request))
    return next(_spaced(block, request), whole.layout(None, ["text"]))


def _is_usual(dialect: Separated, suffix: str) -> bool:
    """Whether this separator, in such a file, is more likely to part cells than to be punctuation."""
    return dialect.separator in ("_!_", "\t") or (suffix == ".csv" and dialect.separator in ",;")


def _heads_a_table(trial: _Trial, header: int, usual: bool, request: Request) -> bool:
    """Whether a line with a familiar name is a header, rather than a text such as "问题,还没解决"."""
    row, share = trial.rows[header], trial.share(header + 1)
    familiar = [cell for cell in row if is_column_name(cell, request)]
    if len(row) == 1:
        return False
    if usual and (share > 0.5 or len(familiar) > 1):
        return True
    if len(familiar) == len(row) and (header == 0 or share > 0.5):
        return True
    by_chance = len(familiar) == 1 and not familiar[0].isascii() and len(trial.rows) < _ENOUGH_ROWS
    return share >= 0.9 and len(row) == trial.width and (not by_chance or familiar[0] in request.text)


def _is_table(trial: _Trial, dialect: Separated, usual: bool, request: Request) -> bool:
    share, width = trial.share(), trial.width
    full = [row for row in trial.rows if len(row) == width]
    columns = [column(full, position) for position in range(width)]
    if width == 1:
        return False
    if share > 0.5 and any(name.isdecimal() for name in request.text):
        return True
    if not usual:
        return share > 0.8 and any(_are_labels(cells, request) for cells in columns)
    if dialect.quoting != "always" and share > 0.5:
        return True
    if share >= 0.9 and (request.labelled is not False or len(full) >= _ENOUGH_ROWS):
        return True
    return (share > 0.5 or bool(request.labelled)) and any(
        are_classes(cells, request.known_classes) or are_figures(cells) or repeat_like_labels(cells)
        for cells in columns
    )


def _are_labels(cells: list[str], request: Request) -> bool:
    """Whether what stands beside a space or a comma is a label, rather than a word of the text."""
    if request.labelled:
        return are_classes(cells, request.known_classes) or repeat_like_labels(cells)
    if len(cells) < _ENOUGH_ROWS or len(set(cells)) < 2:
        return False
    if request.labelled is False:
        return are_classes(cells, request.known_classes) and repeat_like_labels(cells, lone_share=0.1)
    return repeat_like_labels(cells, lone_share=0.1)


def _spaced(block: pl.DataFrame, request: Request) -> Iterator[Layout]:
    """The layouts that fit in which a space parts the label from the text."""
    # Such files are often sorted by class, so the sample comes from the whole block.
    drawn = pl.int_range(pl.len())
    sample = block.filter((drawn == 0) | (drawn.shuffle(seed=0) < SAMPLE_ROWS))
    for dialect, names in ((_LABEL_FIRST, ["label", "text"]), (_LABEL_LAST, ["text", "label"])):
        trial = _Trial.of(dialect, sample)
        named = bool(trial.rows) and all(is_column_name(cell, request) for cell in trial.rows[0])
        rows = trial.rows[named:]
        labels = column(rows, names.index("label"))
        is_told = request.label == str(names.index("label") + 1)
        if len(labels) > 0.8 * len(rows) and (is_told or _are_labels(labels, request)):
            yield trial.layout(0 if named else None, names)
