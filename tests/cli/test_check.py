import json
from pathlib import Path

import pytest

import wenlei


@pytest.fixture(autouse=True)
def data(run, topic_rows):
    rows = [f"{at},{text},{label}" for at, (text, label) in enumerate(zip(*topic_rows(200), strict=True))]
    Path("data.csv").write_text("\n".join(["编号,内容,类别", *rows, "", "=1+1,苹果和香蕉,sport"]), "gb18030")
    Path("test.csv").write_text("\n".join(["编号,内容,类别", rows[7]]), "utf-8")


def test_json_and_a_spreadsheet_of_suspects(run):
    found = json.loads(run("check", "data.csv", "--json", "--test", "test.csv", "-o", "suspects.xlsx").out)
    [suspect] = found["suspect_labels"]
    assert [suspect[name] for name in ("index", "text", "label", "suggested")] == [
        200,
        "苹果和香蕉",
        "sport",
        "fruit",
    ]
    assert found["test_overlap"]["repeated"] == [0]
    table = wenlei.read("suspects.xlsx").table
    assert table.select("编号", "suggested", "line_number").rows() == [("=1+1", "fruit", 203)]


def test_the_report_says_where(run):
    out = run("check", "data.csv", "--test", "test.csv").out
    assert "Suspect labels: 1" in out
    assert "line 203" in out
    assert "repeat the data" in out


def test_clean_data_gives_an_empty_export(run):
    run("check", "test.csv", "-o", "suspects.csv")
    assert Path("suspects.csv").read_text("utf-8-sig").startswith("编号,内容,类别,suggested")
