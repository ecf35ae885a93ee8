import json
from pathlib import Path

import pytest

import wenlei
from wenlei.knowledge.vectors import load_vectors


@pytest.fixture
def graph(examples):
    return examples / "culture/graph.csv"


def test_embed_writes_vectors_and_scores_triples(run, graph):
    Path("test.tsv").write_text("傣族\t节日\t浴佛节\n傣族\t节日\t圣诞节\n", encoding="utf-8")
    done = run(
        "graph", "embed", graph, "-o", "vectors.txt", "--test", "test.tsv", "--set", "entity_size=8", "--json"
    )
    assert json.loads(done.out)["triples"] == json.loads(done.out)["hits@10"] == 1
    assert "left out 1 triples" in done.err
    vectors = load_vectors("vectors.txt")
    assert (vectors.words[0], vectors.matrix.shape[1]) == ("傣族", 8)


def test_neighbours_go_by_any_name(run, graph):
    [triple] = json.loads(run("graph", "neighbours", graph, "手扒肉", "--json").out)
    assert list(triple.values()) == ["蒙古族", "饮食", "手把肉", "民族", "食物"]
    assert '"泼水节"' in run("graph", "neighbours", graph, "泼水", status=2).err


@pytest.mark.parametrize(
    ("use", "labels"), [("relation", ["节日", "节日", "饮食"]), ("tail_label", ["节日", "节日", "食物"])]
)
def test_propose_writes_a_table_that_trains(run, graph, use, labels):
    Path("raw.txt").write_text("浴佛節是傣族的\n只有傣族和糌粑\n苗族的姊妹饭\n", encoding="utf-8")
    assert (
        "3 labels for 2 of 3 texts"
        in run("graph", "propose", graph, "raw.txt", "-o", "out.xlsx", "--use", use).err
    )
    proposed = wenlei.read("out.xlsx")
    assert proposed.labels == labels
    assert proposed.table.select("head", "tail", "line").row(0) == ("傣族", "浴佛節", 1)


def test_head_and_tail_reach_the_model_through_every_command(run):
    rows = [
        f"{one}买下了{two},{label},{head},{tail}"
        for one in "甲乙丙丁戊己"
        for two in "子丑寅卯辰巳"
        for label, head, tail in (("买", one, two), ("卖", two, one))
    ]
    Path("deals.csv").write_text("\n".join(["句子,关系,头实体,尾实体", *rows]), encoding="utf-8")
    Path("bare.csv").write_text("句子,头实体\n甲买下了子,甲\n", encoding="utf-8")
    settings = ["--method", "kg-bert", "--set", "vectors=none", "--set", "batch_size=8"]
    run("train", "deals.csv", "-o", "model", *settings)
    assert json.loads(run("evaluate", "model", "deals.csv", "--json").out)["accuracy"] == 1
    assert run("predict", "model", "deals.csv").out.splitlines()[2].split(",")[4] == "卖"
    assert run(
        "predict", "model", "-t", "甲买下了子", "--with", "head=子", "--with", "tail=甲"
    ).out.startswith("卖")
    assert "子 (head)" in run("explain", "model", "甲买下了子", "--with", "head=子", "--with", "tail=甲").out
    assert "no column 'tail'" in run("predict", "model", "bare.csv", status=2).err
    [entry] = json.loads(run("compare", "deals.csv", "--seeds", "1", "--json", *settings).out)["entries"]
    assert entry["accuracy"]["mean"] == 1
