import logging
import sys
from types import SimpleNamespace

import pytest

from wenlei.cli.app import main


@pytest.fixture
def run(monkeypatch, capfd, tmp_path, topic_model, multilabel_model):
    """Run the command in this process, in a folder that holds `topics` and `several`, two models."""
    monkeypatch.chdir(tmp_path)
    topic_model.save("topics")
    multilabel_model.save("several")
    log = logging.getLogger("wenlei")

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["wenlei", *map(str, arguments)])
        monkeypatch.setattr(log, "handlers", [])
        with pytest.raises(SystemExit) as stop:
            main()
        log.setLevel(logging.NOTSET)
        out, err = capfd.readouterr()
        assert stop.value.code == status, err
        return SimpleNamespace(out=out, err=err)

    return run
