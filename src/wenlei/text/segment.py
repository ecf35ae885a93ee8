"""Normalised texts as lists of words or characters."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal

import numpy as np

from wenlei.arrays import Array
from wenlei.text.normalise import CODE_MASK, KIND_SHIFT, SPACE
from wenlei.text.packing import map_packed

Unit = Literal["character", "word"]
Documents = list[list[str]]

CHINESE = re.compile("[\u3400-\u9fff]")

_SPACE_BESIDE_CHINESE = re.compile(f" (?={CHINESE.pattern})|(?<={CHINESE.pattern}) ")
# A run of Latin letters and digits is one "character", so that tokenised and English texts work.
_CHARACTER = re.compile("[0-9a-z\u00e0-\u024f]+|[^ ]")


def normalised(texts: list[str], table: Array) -> list[str]:
    """Each character folded in its place, with every kind of white space as a plain space."""

    def fold(codes: Array, lengths: Array, _rows: slice) -> Iterator[str]:
        entries = codes + table[codes]
        folded = np.where(entries >> KIND_SHIFT == SPACE, ord(" "), entries & CODE_MASK)
        joined = folded.astype("<u4").tobytes().decode("utf-32-le", "replace")
        return (joined[start:stop] for start, stop in pairwise([0, *lengths.cumsum().tolist()]))

    return [text for piece in map_packed(fold, texts, threads=1) for text in piece]


def segment(texts: list[str], table: Array, unit: Unit) -> Documents:
    """Words are those of jieba's precise mode."""
    if unit == "character":
        return list(map(_CHARACTER.findall, normalised(texts, table)))
    import rjieba

    return [" ".join(rjieba.cut(text)).split() for text in normalised(texts, table)]


def closed_up(text: str) -> str:
    """Without the spaces beside Chinese characters."""
    return _SPACE_BESIDE_CHINESE.sub("", text)


def word_spans(text: str, table: Array) -> list[tuple[int, int]]:
    """Where each word of `text` starts and stops."""
    import rjieba

    return [(start, stop) for _, start, stop in rjieba.tokenize(normalised([text], table)[0])]
