"""100,000 requests to `wenlei serve`, with malformed ones, new model files and broken ones mixed in."""

import http.client
import json
import random
import shutil
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

import wenlei
from benchmarks.common import parser, print_header, print_row, split
from benchmarks.serving import serving

_ROUNDS, _CLIENTS, _PER_CLIENT = 25, 8, 500
_MALFORMED = [
    b"",
    b"{",
    b'{"texts": 1}',
    b'{"texts": [null]}',
    b"\xff\xfe",
    b'{"texts": ["a"], "top": 0}',
    b"[" * 9999,
]


def ask(address: str, texts: list[str], expected: list[list[str]], seed: int) -> Counter[str]:
    """An answer is right if it is wholly one model's."""
    rng, outcomes, connection = random.Random(seed), Counter(), http.client.HTTPConnection(address)
    for _ in range(_PER_CLIENT):
        start, is_malformed = rng.randrange(len(texts) - 20), rng.random() < 0.1
        rows = slice(start, start + rng.choice([1, 1, 1, 20]))
        body = rng.choice(_MALFORMED) if is_malformed else json.dumps({"texts": texts[rows]}).encode()
        connection.request("POST", "/predict", body)
        answer = connection.getresponse()
        content = answer.read()
        if answer.status != (422 if is_malformed else 200):
            outcomes[f"status {answer.status}"] += 1
        elif is_malformed:
            outcomes["refused"] += 1
        else:
            labels = [each["label"] for each in json.loads(content)["predictions"]]
            outcomes[
                next((f"model {at}" for at, own in enumerate(expected) if own[rows] == labels), "wrong")
            ] += 1
    return outcomes


def main() -> None:
    corpora = parser(__doc__).parse_args().corpora
    train, texts = split(corpora, "thucnews-2k", "train"), split(corpora, "thucnews", "test").texts
    folder, expected = tempfile.TemporaryDirectory(), []
    *files, served = (Path(folder.name, name) for name in ("first", "second", "broken", "served"))
    for path, labels in zip(files, (train.labels, [each.upper() for each in train.labels]), strict=False):
        model = wenlei.Classifier().fit(train.texts, labels)
        model.save(path)
        expected.append(model.predict(texts, min_confidence=1e-9))
    files[2].write_bytes(files[0].read_bytes()[:-100])
    shutil.copyfile(files[0], served)
    print_header("Requests", "Outcomes", "Memory")
    with (
        serving("wenlei", "serve", served, "--port", 0) as (url, process),
        ThreadPoolExecutor(_CLIENTS) as pool,
    ):
        outcomes = Counter()
        for turn in range(_ROUNDS):
            seeds = range(turn * _CLIENTS, (turn + 1) * _CLIENTS)
            asked = [pool.submit(ask, url.removeprefix("http://"), texts, expected, seed) for seed in seeds]
            shutil.copyfile(files[turn % len(files)], served)
            outcomes += sum((each.result() for each in asked), Counter())
            if turn % 5 == 4:
                memory = psutil.Process(process).memory_info().rss / 1e6
                print_row(f"{outcomes.total():,}", dict(sorted(outcomes.items())), f"{memory:.0f} MB")


if __name__ == "__main__":
    main()
