import subprocess

import pytest

PASSWORD = "correct horse battery"
OF_A_CORPUS = [
    "",
    "rows/",
    "findings/",
    "pipeline/",
    "train/",
    "results/",
    "try/",
    "review/",
    "review/export/",
]
CHANGES_TO_A_CORPUS = ["columns/", "share/", "delete/"]
OF_A_RUN = ["", "held-out/", "try/", "status/", "files/model.wenlei", "files/report.html"]
CHANGES_TO_A_RUN = ["cancel/", "again/", "delete/", "label/"]


@pytest.fixture(scope="module")
def people(lab, tmp_path_factory):
    """An administrator and two students, signed in."""
    home = tmp_path_factory.mktemp("lab") / "home"
    command = [*lab.command, "--home", home, "--add-admin", "teacher"]
    subprocess.run(command, input=f"{PASSWORD}\n" * 2, text=True, check=True, start_new_session=True)
    with lab(home, "--url", "http://lab.example") as server:
        visitors = {name: lab.Visitor(server.url) for name in ("teacher", "ann", "bo")}
        for name, visitor in visitors.items():
            if name != "teacher":
                visitors["teacher"].submit(
                    "/people/", {"username": name, "password1": PASSWORD, "password2": PASSWORD}
                )
            assert visitor.submit("/login/", {"username": name, "password": PASSWORD}).url.path == "/"
        yield list(visitors.values())


def refused(visitor, address, pages, changes):
    answers = [visitor.get(address + each) for each in pages] + [
        visitor.submit(address + each) for each in changes
    ]
    return {each.status_code for each in answers} == {404}


def test_a_stranger_must_sign_in(lab, people):
    with lab.Visitor(people[0].base_url) as stranger:
        assert {
            stranger.get(path).url.path for path in ("/", "/corpora/1/", "/jobs/1/status/", "/people/")
        } == {"/login/"}
        assert stranger.submit("/login/", {"username": "ann", "password": "wrong"}).url.path == "/login/"


def test_each_person_sees_only_their_own(people, spreadsheet, topic_vectors):
    teacher, ann, bo = people
    corpus = ann.upload("安的.csv", spreadsheet)
    run = ann.train(corpus).url.path
    ann.submit(f"{corpus}knowledge/", {"setting": "vectors"}, ("安的向量.txt", topic_vectors.read_bytes()))
    for other in teacher, bo:
        assert "安的" not in other.get("/").text + other.get("/settings/fast/").text
        assert refused(
            other, corpus, OF_A_CORPUS, [*CHANGES_TO_A_CORPUS, "train/", "retrain/", "review/undo/"]
        )
        assert refused(other, run, OF_A_RUN, CHANGES_TO_A_RUN)
        assert refused(other, "/knowledge/1/", [], ["delete/"])
    assert refused(ann, corpus, [], ["share/"])
    assert refused(ann, "/people/", [""], [""])


def test_a_shared_corpus_is_open_but_runs_and_corrections_stay_private(people, spreadsheet):
    teacher, ann, bo = people
    corpus = teacher.upload("课堂.csv", spreadsheet)
    teacher.submit(f"{corpus}share/", {"shared": "yes"})
    assert "课堂.csv" in ann.get("/").text
    assert refused(ann, corpus, [], CHANGES_TO_A_CORPUS)
    ann.settled(ann.get(f"{corpus}review/"))
    ann.submit(f"{corpus}review/", {"key": "row:118", "other": "安的标签"})
    bo.submit(f"{corpus}review/undo/", {"key": "row:118"})
    assert ["安的标签" in each.get(f"{corpus}review/export/").text for each in people] == [False, True, False]
    assert refused(bo, ann.train(corpus).url.path, OF_A_RUN, CHANGES_TO_A_RUN)
    assert "Other people have runs" in teacher.submit(f"{corpus}delete/").text
    teacher.submit(f"{corpus}share/", {"shared": "no"})
    assert refused(bo, corpus, OF_A_CORPUS, [])


def test_another_address_needs_an_account_first(lab, tmp_path):
    done = subprocess.run(
        [*lab.command, "--home", tmp_path, "--host", "0.0.0.0"], capture_output=True, text=True
    )
    assert (done.returncode, "--add-admin" in done.stderr) == (2, True)
