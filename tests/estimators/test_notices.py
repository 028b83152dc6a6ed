"""Warnings carry their facts as data, and each has words for Python and for a terminal."""

from fractions import Fraction

import pytest
from sklearn.exceptions import ConvergenceWarning
from support import IRIS, arrays

import novikoff
from novikoff.estimators.training import notices
from novikoff.estimators.training.notices import notice_of, notice_sentence

LEFT = notices.ErrorsLeft(wrong=2)
EXAMPLES = [
    notices.NotConverged(7),
    notices.StillImproving(7),
    notices.SeparabilityUndecided(LEFT),
    notices.UnfinishedOnInseparable(7, LEFT),
    notices.UnfinishedOnSeparable(7, notices.ErrorsLeft(0, due=1), Fraction(65), penalised=True),
    notices.MarginTooThin(),
    notices.SoftMarginUnfinished(),
    notices.ConflictOfRoundedValues((0, 1), notices.GivenCell("'a'", 1, "Fraction(1, 3)")),
    notices.ByClass((("yes", notices.StillImproving(7)),)),
    notices.ForeignWarning("Mind the gap."),
]


def test_each_kind_has_words_and_a_terminal_gets_no_python():
    assert {type(notice) for notice in EXAMPLES} == set(notices.Notice.__subclasses__())
    for notice in EXAMPLES:
        text = notice_sentence(notice, in_terminal=True)
        assert text.endswith(".")
        for python in ("(X, y)", "conflict_", "raise max_iter", "Scale the"):
            assert python not in text


def test_the_remedies_on_separable_data():
    assert notice_sentence(EXAMPLES[4]) == (
        "max_iter=7 ended the run with 0 errors left, but 1 row still due an update, though the "
        "data is separable: the plain rule's mistake bound is 65 updates. Scale the columns, raise "
        "max_iter, weaken the penalty, or take the separator from "
        "novikoff.separability(X, y).hyperplane."
    )


def test_a_warning_carries_its_notice():
    with pytest.warns(ConvergenceWarning) as heard:
        novikoff.Perceptron(max_iter=2).fit(*arrays(IRIS, "species"))
    (warning,) = heard
    notice = notice_of(warning.message)
    assert warning.category is ConvergenceWarning
    assert str(warning.message) == notice_sentence(notice)
    assert isinstance(dict(notice.notices)["versicolor"], notices.UnfinishedOnInseparable)


def test_another_librarys_warning_keeps_its_text():
    assert notice_sentence(notice_of(RuntimeWarning("overflow")), in_terminal=True) == "overflow"
