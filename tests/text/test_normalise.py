import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wenlei import WenleiError
from wenlei.text import packing
from wenlei.text.normalise import CODE_MASK, CODE_POINTS, build_table, restore_table, table_state
from wenlei.text.segment import word_spans
from wenlei.text.tokens import fingerprints


def folded(text, normalise=True):
    return "".join(chr((ord(each) + int(build_table(normalise)[ord(each)])) & CODE_MASK) for each in text)


def test_width_case_and_script_are_folded():
    assert folded("ＡｂＣ１２，臺灣裡的軟體\u3000Ünï Ω 𝐀") == "abc12,台湾里的软体 ünï ω a"
    assert folded("為什麼看著衞生") == folded("为什么看着卫生")
    assert folded("ＡB臺", normalise=False) == "ＡB臺"


def test_folding_twice_changes_nothing_more():
    once = (np.arange(CODE_POINTS) + build_table(True)) & CODE_MASK
    assert [chr(code) for code in np.flatnonzero(once[once] != once)] == []


@given(st.text(st.characters(exclude_categories=()) | st.sampled_from("℃İﬁ㍿臺裡Ａ \ud800")))
def test_any_text_keeps_its_length_and_its_fingerprint(text):
    once = folded(text)
    assert (len(once), folded(once)) == (len(text), once)
    assert len(set(fingerprints([text, once]))) == 1


def test_the_table_survives_its_state():
    np.testing.assert_array_equal(restore_table(table_state(build_table(True))), build_table(True))


def test_repeats_share_a_fingerprint():
    first, *same, other = fingerprints(["快递没到OK", "快遞 沒到！ｏｋ", "快递没到\u200bok。", "快递到了OK"])
    assert same == [first, first]
    assert other != first


def test_words_are_cut_alike_in_either_script():
    text = "我們\ud800喜歡臺灣"
    assert [text[start:stop] for start, stop in word_spans(text, build_table(True))] == [
        "我們",
        "\ud800",
        "喜歡",
        "臺灣",
    ]


@pytest.mark.parametrize("others", [[], ["短"]])
def test_an_overlong_text_is_refused(others):
    with pytest.raises(WenleiError, match="limit is 10,000,000"):
        fingerprints([*others, "长" * (packing.MAX_TEXT_LENGTH + 1)])
