"""The columns that labelling adds to a table."""

from collections.abc import Collection, Iterable, Mapping
from itertools import pairwise

import numpy as np
import polars as pl

from wenlei.classifier.estimator import Classifier
from wenlei.classifier.trained import Ranking


def with_predictions(table: pl.DataFrame, ranking: Ranking, model: Classifier) -> pl.DataFrame:
    return with_new_columns(table, prediction_columns(ranking, model))


def prediction_columns(ranking: Ranking, model: Classifier, as_text: bool = True) -> dict[str, pl.Series]:
    """`prediction` and `confidence`, then `prediction_2` and so on; when multi-label, one pair of lists."""
    is_text = as_text or model.classes_.dtype == object
    names = pl.Series([str(each) for each in model.classes_] if is_text else model.classes_)
    confidences = ranking.confidences.astype(float).round(4)
    added = {}
    if model.multilabel:
        cuts = list(pairwise([0, *ranking.accepted.sum(axis=1).cumsum().tolist()]))
        labels = names.gather(ranking.columns[ranking.accepted])
        for name, flat in ("prediction", labels), ("confidence", pl.Series(confidences[ranking.accepted])):
            values = flat.to_list()
            added[name] = pl.Series([values[start:stop] for start, stop in cuts], dtype=pl.List(flat.dtype))
    else:
        for place in range(confidences.shape[1]):
            suffix = f"_{place + 1}" if place else ""
            labels = names.gather(ranking.columns[:, place])
            added[f"prediction{suffix}"] = labels.scatter(np.flatnonzero(~ranking.accepted[:, place]), None)
            added[f"confidence{suffix}"] = pl.Series(confidences[:, place])
    return added


def with_new_columns(table: pl.DataFrame, added: Mapping[str, pl.Series]) -> pl.DataFrame:
    prefix = unused_prefix(table.columns, added)
    return table.with_columns(column.alias(prefix + name) for name, column in added.items())


def unused_prefix(names: Iterable[str], added: Collection[str]) -> str:
    """An earlier run's columns are input like any other, and stay."""
    taken, prefix = {name.lower() for name in names}, ""
    while any(prefix + name in taken for name in added):
        prefix += "new_"
    return prefix
