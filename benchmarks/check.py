"""How many of the top suspects are labels flipped at random. It needs `pip install cleanlab`."""

import numpy as np
from cleanlab.rank import get_label_quality_scores
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.svm import LinearSVC

import wenlei
from benchmarks.common import parser, print_header, print_row, seconds, split

_FLIPPED, _TOP = 0.05, 500


def features(texts: list[str]) -> object:
    return TfidfVectorizer(analyzer="char", ngram_range=(1, 2), sublinear_tf=True).fit_transform(texts)


def by_wenlei(texts: list[str], labels: np.ndarray) -> list[int]:
    return [each["index"] for each in wenlei.check(texts, labels).suspect_labels]


def by_margins(texts: list[str], labels: np.ndarray) -> list[int]:
    scores = cross_val_predict(LinearSVC(C=0.5), features(texts), labels, cv=5, method="decision_function")
    own = scores[np.arange(len(labels)), labels]
    scores[np.arange(len(labels)), labels] = -np.inf
    return np.argsort(own - scores.max(axis=1)).tolist()


def by_cleanlab(texts: list[str], labels: np.ndarray) -> list[int]:
    model = LogisticRegression(C=10, max_iter=300)
    probabilities = cross_val_predict(model, features(texts), labels, cv=5, method="predict_proba")
    return np.argsort(get_label_quality_scores(labels, probabilities)).tolist()


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--corpus", default="toutiao")
    arguments.add_argument("--seeds", type=int, default=1)
    options = arguments.parse_args()
    corpus = split(options.corpora, options.corpus, "train")
    classes, truth = np.unique(corpus.labels, return_inverse=True)
    print_header("Seed", "Ranking", f"Flipped, of the top {_TOP}", "Time")
    for seed in range(options.seeds):
        random, labels = np.random.default_rng(seed), truth.copy()
        flipped = random.choice(len(labels), round(_FLIPPED * len(labels)), replace=False)
        labels[flipped] = (labels[flipped] + random.integers(1, len(classes), len(flipped))) % len(classes)
        for name, rank in ("wenlei check", by_wenlei), ("SVM margins", by_margins), ("cleanlab", by_cleanlab):
            order: list[int] = []
            spent = seconds(
                lambda rank=rank, order=order, labels=labels: order.extend(rank(corpus.texts, labels))
            )
            print_row(seed, name, f"{np.isin(order[:_TOP], flipped).sum() / _TOP:.1%}", f"{spent:.1f} s")


if __name__ == "__main__":
    main()
