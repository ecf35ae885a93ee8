"""`wenlei serve` with `fast`, against an empty endpoint and fastText. It needs the load generator wrk."""

import json
import re
import subprocess
import tempfile
from pathlib import Path

import wenlei
from benchmarks.common import parser, print_header, print_row, split
from benchmarks.serving import serving

_ROUNDS, _SECONDS = 3, 2
_SCRIPT = """
local requests, at = {{}}, 0
function init()
  for body in io.lines([[{bodies}]]) do
    requests[#requests + 1] = wrk.format("POST", nil, {{["Content-Type"] = "application/json"}}, body)
  end
end
function request()
  at = at % #requests + 1
  return requests[at]
end
"""


def load(url: str, script: Path, connections: int) -> tuple[float, str, str]:
    """Requests a second, and the median and 99th percentile of their latency."""
    command = ["wrk", "-t1", f"-c{connections}", f"-d{_SECONDS}s", "--latency", "-s", script, url]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "Non-2xx" not in report, report
    rate, median, slowest = (
        re.search(rf"{name} +(\S+)", report)[1] for name in ("Requests/sec:", "50%", "99%")
    )
    return float(rate), median, slowest


def main() -> None:
    corpora = parser(__doc__).parse_args().corpora
    texts, folder = split(corpora, "thucnews", "test").texts, tempfile.TemporaryDirectory()
    model, bodies, script = (Path(folder.name, name) for name in ("model", "bodies", "script.lua"))
    wenlei.Classifier().fit(split(corpora, "thucnews", "train")).save(model)
    script.write_text(_SCRIPT.format(bodies=bodies))
    with (
        serving("benchmarks.serve_peers", corpora) as (peers, _),
        serving("wenlei", "serve", model, "--port", 0) as (ours, _),
    ):
        print_header("Texts a request", "Connections", "Endpoint", "Requests a second", "p50", "p99", "Ratio")
        for size, connections, peer in (1, 32, "empty"), (1, 1, "empty"), (1000, 4, "fasttext"):
            batches = ({"texts": texts[start : start + size]} for start in range(0, len(texts), size))
            bodies.write_text("\n".join(json.dumps(each, ensure_ascii=False) for each in batches), "utf-8")
            urls = f"{peers}/{peer}", f"{ours}/predict"
            rounds = [[load(url, script, connections) for url in urls] for _ in range(_ROUNDS)]
            theirs, own = (sorted(each)[_ROUNDS // 2] for each in zip(*rounds, strict=True))
            print_row(size, connections, peer, f"{theirs[0]:,.0f}", *theirs[1:], "")
            print_row(size, connections, "wenlei", f"{own[0]:,.0f}", *own[1:], f"{own[0] / theirs[0]:.2f}")


if __name__ == "__main__":
    main()
