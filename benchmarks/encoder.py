"""`accurate` against `fast` on each corpus: test score, training time and speed."""

import logging
import time

import wenlei
from benchmarks.accuracy import CORPORA
from benchmarks.common import parser, print_header, print_row, seconds, split
from wenlei.cli.options import parse_settings


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("names", nargs="*", default=CORPORA, help="the corpora to run")
    arguments.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="for `accurate`")
    arguments.add_argument("--no-rows", action="store_true", help="start from the labels' names alone")
    options = arguments.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("wenlei").setLevel(logging.INFO)
    listing = wenlei.read(options.corpora / "label_names.tsv", label=1, text=2)
    meanings = dict(zip(listing.labels, listing.texts, strict=True))
    print_header("Corpus", "`fast`", "`accurate`", "Calibration error", "Training", "Texts a second")
    for name in options.names:
        train, test = split(options.corpora, name, "train"), split(options.corpora, name, "test")
        # Only the few-shot corpora get Chinese names for their English labels.
        names = {label: meanings[label] for label in train.classes() & meanings.keys()}
        names = names if names and (options.no_rows or name.startswith("fewclue")) else None
        fast = wenlei.Classifier(label_names=names).fit(train).evaluate(test)
        model = wenlei.Classifier("accurate", label_names=names, **parse_settings(options.set))
        training = seconds(lambda: model.fit([] if options.no_rows else train))  # noqa: B023
        started = time.perf_counter()
        ours = model.evaluate(test)
        speed = len(test) / (time.perf_counter() - started)
        scores = (f"{100 * each.micro_f1:.2f}" for each in (fast, ours))
        print_row(f"`{name}`", *scores, f"{ours.ece:.3f}", f"{training:.0f} s", f"{speed:,.0f}")


if __name__ == "__main__":
    main()
