"""A word keeps its combining marks, in any script."""

import pytest

from novikoff.migrations import RULES
from novikoff.reading.coding.texts import learn_ngrams


def words(text, version):
    return {term for term in learn_ngrams([text], RULES[version])[0].terms[0] if " " not in term}


@pytest.mark.parametrize(
    "text",
    ["पानी बहुत ठंडा है", "தமிழ் மொழி", "كَتَبَ الوَلَدُ", "שָׁלוֹם עוֹלָם", "ọ̀rọ̀ ẹ̀kọ́", "می\u200cروم خانه"],
    ids=["Hindi", "Tamil", "Arabic", "Hebrew", "Yoruba", "Persian"],
)
def test_words_are_whole(text):
    assert words(text, 3) == set(text.split())
    assert words(text, 2) != set(text.split())


def test_a_mark_after_a_sign_is_no_word():
    assert words("good ❤\ufe0f day\u200d", 3) == {"good", "day"}
