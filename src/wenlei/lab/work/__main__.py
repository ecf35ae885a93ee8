"""One job: `python -m wenlei.lab.work HOME NUMBER`."""

import os
import sys
import threading
from pathlib import Path

from wenlei.lab.configuration import configure

_NICENESS = 10  # pages come first


def _end_with_the_server() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    threading.Thread(target=_end_with_the_server, daemon=True).start()
    configure(Path(sys.argv[1]))
    from wenlei.lab.work.running import run_job

    run_job(int(sys.argv[2]))
