"""How much of the encoder is tuned, and on which rows. That follows from the data and settings alone."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from wenlei.arrays import Array, Floats, Indices
from wenlei.evaluation.splits import Split, rarest_classes
from wenlei.evaluation.task import Task

MAX_SUPPORT = 10_000  # rows of a kernel head, whose work grows with their cube
_SUPPORT_WHEN_TUNED = 5000
_FROZEN_TOKENS = 300_000  # three minutes on two old cores
_TOP_TOKENS = 120_000
_LEAST_TOP_ROWS = 4000
_MOST_HELD = 3000
_RANDOM_SHARE = 1 / 3  # of a sample of rows; the others are those that the first model doubts most
_LEAST_PER_CLASS = 3


class Plan(NamedTuple):
    tune: str
    rows: int  # the most that the encoder learns from
    length: float  # of a text with its frame, on average


class Sample(NamedTuple):
    """The rows that the encoder reads."""

    tuned: Indices
    support: Indices  # of the kernel heads
    splits: list[Split]  # `train` is of the support

    @property
    def held(self) -> Indices:
        return np.concatenate([self.support[:0], *(split.held for split in self.splits)])


def make_plan(tune: str, max_rows: int | None, rows: int, length: float, can_split: bool) -> Plan:
    rows = min(rows, max_rows or rows)
    if tune == "auto":
        tune = "top" if can_split and _LEAST_TOP_ROWS <= rows <= _TOP_TOKENS / length else "head"
        if max_rows is None:
            rows = min(rows, int(_FROZEN_TOKENS / length))
    return Plan(tune, min(rows, MAX_SUPPORT) if tune == "head" else rows, length)


def choose_rows(task: Task, plan: Plan, prints: Array, doubts: Callable[[], Floats], seed: int) -> Sample:
    """`prints` tell the repeats of a text. `doubts` gives the first model's, for each of `task.rows`."""
    random = np.random.default_rng(seed)
    is_dev = len(task.rows) < len(task.batch)
    if plan.tune == "head":
        is_whole = plan.rows >= len(task.rows) and not is_dev
        held = random.permutation(task.held)[: None if is_whole else min(_MOST_HELD, 1 + plan.rows // 2)]
        support = _sample(task, task.rows, plan.rows, held[: 0 if is_dev else None], doubts, random)
        splits = [
            Split(np.intersect1d(train, support), np.intersect1d(rest, held)) for train, rest in task.splits
        ]
        return Sample(support[:0], support, [split for split in splits if len(split.held)])
    held = random.permutation(task.split.held)[: min(_MOST_HELD, len(task.rows) // (1 if is_dev else 8) + 1)]
    free = task.rows[~np.isin(prints[task.rows], prints[held])]
    tuned = _sample(task, free, plan.rows, held[:0], doubts, random)
    train = np.sort(random.permutation(tuned)[:_SUPPORT_WHEN_TUNED])
    support = np.union1d(train, np.intersect1d(held, task.rows))
    return Sample(tuned, support, [Split(train, np.sort(held))] if len(held) else [])


def _sample(
    task: Task,
    rows: Indices,
    count: int,
    required: Indices,
    doubts: Callable[[], Floats],
    random: np.random.Generator,
) -> Indices:
    """Those required, a few of each class, some at random, and then the most doubtful."""
    if count >= len(rows):
        return rows
    rows = random.permutation(rows)
    strata = rarest_classes(task.targets)[rows]
    order = np.argsort(strata, kind="stable")
    ranks = np.empty(len(rows), np.intp)  # within the class
    ranks[order] = np.arange(len(rows)) - np.searchsorted(strata[order], strata[order])
    at_random = np.arange(len(rows)) < count * _RANDOM_SHARE - len(required)
    keys = (-doubts()[rows], ~at_random, np.minimum(ranks, _LEAST_PER_CLASS), ~np.isin(rows, required))
    return np.sort(rows[np.lexsort(keys)[:count]])


def duration(seconds: float) -> str:
    if seconds < 50:
        return "under a minute"
    if seconds < 90:
        return "about a minute"
    return f"about {seconds / 60:.0f} minutes" if seconds < 5400 else f"about {seconds / 3600:.1f} hours"
