"""Labels that are probably one label, spelt in two ways."""

import re
from collections import Counter
from typing import TypedDict

from wenlei.text.normalise import build_table
from wenlei.text.segment import CHINESE, normalised

_RARER = 5  # a slip is at least this many times rarer than the label that was meant
_MOST_SLIPS = 10  # with more rows than this, a label is meant
_NEGATIONS = frozenset("不非无未没否")
_SHORTEST_CHINESE, _SHORTEST, _LONGEST = 3, 4, 60
_IDLE = re.compile(r"(?:[\s_.,，。、;；:/]|-(?!$))+(?!\d)|(?<=\w)[\s_]+")  # not a sign or a number's point


class Spelling(TypedDict):
    label: str
    rows: int
    like: str  # the commoner label
    like_rows: int


def spellings(counts: Counter[str]) -> list[Spelling]:
    """Those that differ in width, case, script or punctuation, and rare ones one slip from a common one."""
    labels = [label for label, _ in counts.most_common()]
    folded = [_IDLE.sub("", each) or each for each in normalised(labels, build_table(True))]
    same: dict[str, str] = {}
    close: dict[str, int] = {}
    found: list[Spelling] = []
    for at, (label, plain) in enumerate(zip(labels, folded, strict=True)):
        like, variants = same.setdefault(plain, label), _less_one(plain)
        if like == label:
            commonest = min((close[each] for each in variants if each in close), default=at)
            is_rare = counts[label] <= min(counts[labels[commonest]] / _RARER, _MOST_SLIPS)
            if is_rare and _NEGATIONS.isdisjoint(set(plain) ^ set(folded[commonest])):
                like = labels[commonest]
        if like != label:
            found.append({"label": label, "rows": counts[label], "like": like, "like_rows": counts[like]})
        for each in variants:
            close.setdefault(each, at)
    return found


def _less_one(label: str) -> set[str]:
    """Two labels share one of these if a character was added, dropped, changed or swapped. Digits count."""
    shortest = _SHORTEST_CHINESE if CHINESE.search(label) else _SHORTEST
    if not shortest <= len(label) <= _LONGEST:
        return {label} if CHINESE.search(label) and len(label) > 1 else set()  # as 体育 is to 体育类
    return {label} | {label[:at] + label[at + 1 :] for at, each in enumerate(label) if not each.isdigit()}
