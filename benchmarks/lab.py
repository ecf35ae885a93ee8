"""The time that each page of the workbench takes with `thucnews` loaded, alone and among thirty users."""

import statistics
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx

from benchmarks.common import parser, print_header, print_row, seconds
from benchmarks.serving import serving

_USERS, _VISITS = 30, 5


def submit(client: httpx.Client, path: str, data: dict[str, str], **files: object) -> httpx.Response:
    return client.post(
        path, data=data | {"csrfmiddlewaretoken": client.cookies["wenlei_csrf"]}, files=files or None
    )


def settled(client: httpx.Client, page: httpx.Response) -> str:
    while "data-status" in page.text:
        time.sleep(0.5)
        page = client.get(page.url)
    return page.raise_for_status().url.path


def visit(client: httpx.Client, path: str, data: dict[str, str] | None) -> int:
    return (submit(client, path, data) if data else client.get(path)).status_code


def main() -> None:
    folder, home = parser(__doc__).parse_args().corpora / "thucnews", tempfile.TemporaryDirectory()
    with serving("wenlei", "lab", "--home", home.name, "--port", 0) as (url, _):
        me, *others = (
            httpx.Client(base_url=url, follow_redirects=True, timeout=60) for _ in range(1 + _USERS)
        )
        for client in me, *others:
            client.get("/")
        corpus = settled(
            me, submit(me, "/", {}, file=("train.tsv.gz", (folder / "train.tsv.gz").read_bytes()))
        )
        settled(me, submit(me, f"{corpus}train/", {"method": "bayes"}))
        run = settled(me, submit(me, f"{corpus}train/", {"method": "fast"}))
        labelled = settled(
            me, submit(me, f"{run}label/", {}, file=("new.tsv.gz", (folder / "train.tsv.gz").read_bytes()))
        )
        for page in "findings/", "pipeline/":
            settled(me, me.get(corpus + page))
        of_corpus = (
            "",
            "rows/",
            "rows/?q=中国&labels=sports&page=2",
            "findings/",
            "pipeline/",
            "train/",
            "results/",
        )
        pages = dict.fromkeys(["/", *(corpus + each for each in (*of_corpus, "review/", "review/export/"))])
        pages |= dict.fromkeys(
            [run, f"{run}held-out/?truth=stocks&labels=finance", labelled, "/settings/rareword/"]
        )
        pages[f"{run}try/"] = {"cell-text": "国足今晚迎战韩国队"}

        print_header("Page", "First visit", "Median")
        for path, data in pages.items():
            times = [seconds(lambda path=path, data=data: visit(me, path, data)) for _ in range(_VISITS)]
            print_row(path, f"{1000 * times[0]:.0f} ms", f"{1000 * statistics.median(times):.0f} ms")

        def browse(client: httpx.Client) -> list[int]:
            example = settled(client, submit(client, "/example/", {}))
            own = settled(client, submit(client, f"{example}train/", {"method": "fast"}))
            return [
                visit(client, *each) for each in (*pages.items(), (f"{own}try/", {"cell-text": "快递没到"}))
            ]

        started = time.perf_counter()
        with ThreadPoolExecutor(_USERS) as pool:
            statuses = Counter(status for each in pool.map(browse, others) for status in each)
        print(f"\n{_USERS} users, {time.perf_counter() - started:.0f} s, statuses {dict(statuses)}")


if __name__ == "__main__":
    main()
