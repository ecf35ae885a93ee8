import gzip
import struct
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from wenlei import WenleiError
from wenlei.knowledge.thesaurus import read_thesaurus
from wenlei.knowledge.triples import stream_triples
from wenlei.knowledge.word2vec import read_word2vec

PACKED = b"2 2\n" + b"".join(word + struct.pack("<2f", 0.1, -0.3) for word in (b"a ", b"b "))


@pytest.mark.parametrize(
    ("reader", "content"),
    [
        (read_thesaurus, "Aa01A01= 人类 生人\nBh07A14= 西红柿 番茄\n".encode()),
        (lambda path: list(stream_triples(path)), '实体,属性,值\n苗族,节日,"苗年"\n'.encode()),
        (read_word2vec, "2 2\n苹果 0.1 -3\n香蕉 1 2e3\n".encode()),
        (read_word2vec, PACKED),
    ],
    ids=["thesaurus", "triples", "text", "binary"],
)
@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, 50), st.integers(0, 3), st.binary(max_size=3) | st.text('09 ,"\n').map(str.encode))
def test_damage_gives_a_result_or_a_refusal(tmp_path, reader, content, place, lost, added):
    (tmp_path / "file").write_bytes(content[:place] + added + content[place + lost :])
    with suppress(WenleiError):
        assert reader(tmp_path / "file")


@pytest.mark.parametrize(
    ("opening", "repeated", "message"),
    [
        (b"a 1 2\n", b"b", "line 2: a word and its vector take over"),
        (PACKED, b"\xff", "word 3: a word and its vector take over"),
        (b"", b"a 1 2\n", "unpacks to over"),
    ],
    ids=["line", "record", "file"],
)
def test_vectors_without_an_end_are_refused(tmp_path, monkeypatch, opening, repeated, message):
    monkeypatch.setattr("wenlei.data.readers.budget.ANY_FILE_BYTES", 1000)
    monkeypatch.setattr("wenlei.knowledge.word2vec._BLOCK_BYTES", 1000)
    monkeypatch.setattr("wenlei.knowledge.word2vec._LONGEST_RECORD_BYTES", 1000)
    (tmp_path / "vectors").write_bytes(gzip.compress(opening + repeated * 100_000))
    with pytest.raises(WenleiError, match=message):
        read_word2vec(tmp_path / "vectors")
