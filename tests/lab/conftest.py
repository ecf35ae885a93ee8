"""The workbench runs as the real command, and tests reach it as a browser would."""

import html
import re
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx
import pytest

COMMAND = [sys.executable, "-m", "wenlei", "lab"]


class Visitor(httpx.Client):
    def __init__(self, url):
        super().__init__(base_url=url, follow_redirects=True, timeout=120, trust_env=False)

    def submit(self, path, data=None, file=None):
        """`file` is a name and its bytes."""
        if "wenlei_csrf" not in self.cookies:
            self.get("/")
        token = {"csrfmiddlewaretoken": self.cookies["wenlei_csrf"]}
        return self.post(path, data=(data or {}) | token, files=file and {"file": file})

    def settled(self, page):
        """The page once no job on it is live."""
        deadline = time.monotonic() + 240
        while "data-status" in page.text:
            assert time.monotonic() < deadline
            time.sleep(0.1)
            page = self.get(page.url)
        assert page.status_code == 200
        return page

    def upload(self, name, content):
        """The corpus's address."""
        return self.settled(self.submit("/", file=(name, content))).url.path

    def train(self, corpus, method="fast", **settings):
        fields = {f"{method}-{name}": value for name, value in settings.items()}
        return self.settled(self.submit(f"{corpus}train/", {"method": method} | fields))

    @staticmethod
    def find(pattern, page):
        return html.unescape(re.search(pattern, page.text, re.DOTALL)[1])


@contextmanager
def running(home, *options):
    command = [*COMMAND, "--home", home, "--port", "0", *options]
    log = home.with_suffix(".log")
    with log.open("w") as errors, subprocess.Popen(command, stderr=errors) as process:
        try:
            while not (said := log.read_text(encoding="utf-8")).endswith("\n"):
                assert process.poll() is None
                time.sleep(0.05)
            process.url = re.search(r"http://127\.0\.0\.1:\d+", said)[0]
            yield process
        finally:
            process.kill()
    assert "Traceback" not in log.read_text(encoding="utf-8"), log.read_text(encoding="utf-8")


@pytest.fixture(scope="session")
def lab():
    """How to start it, and how to visit it."""
    running.command, running.Visitor = COMMAND, Visitor
    return running


@pytest.fixture(scope="session")
def spreadsheet(topic_rows):
    """120 rows in GBK. The last but one has a wrong label, and the last has none."""
    rows = [f"{at},{text},{label}" for at, (text, label) in enumerate(zip(*topic_rows(118), strict=True))]
    return "\n".join(["编号,内容,类别", *rows, "118,苹果和香蕉,sport", "119,=冠军爱吃草莓,"]).encode("gbk")
