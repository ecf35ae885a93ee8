"""How fast a model labels texts."""

import time

from wenlei.classifier.estimator import Classifier
from wenlei.data.batch import Batch

_TIMED_SECONDS = 0.2
_MOST_PASSES = 20


def texts_per_second(model: Classifier, batch: Batch) -> float:
    """The best of a few passes, after one text has seen to any compiling."""
    model.predict(batch[:1].as_records())
    records, passes = batch.as_records(), list[float]()
    while sum(passes) < _TIMED_SECONDS and len(passes) < _MOST_PASSES:
        started = time.perf_counter()
        model.predict(records)
        passes.append(time.perf_counter() - started)
    return len(batch) / min(passes)
