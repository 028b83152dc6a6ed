"""Text that is read in blocks gets the coding that it gets in memory."""

import tempfile
from functools import reduce
from itertools import chain
from operator import add
from unittest import mock

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import novikoff
from novikoff.migrations import PRESENT_RULES
from novikoff.reading.coding import texts
from novikoff.reading.coding.vocabulary import Frequencies
from novikoff.reading.formats.sheet import Origin, Sheet
from novikoff.reading.streaming.plan import Plan

MEMORY = "--memory", "1GB"
TOPICS = {"card": "card lost pin stolen", "rate": "rate euro exchange fee", "app": "app 登录 crash"}


def sheet_of(values):
    return Sheet(pl.DataFrame({"t": values}, {"t": pl.String}), Origin.TEXT)


@pytest.fixture
def tickets(tmp_path, monkeypatch):
    """Sorted by class, in many blocks."""
    monkeypatch.setattr(Plan, "block_bytes", 30_000)
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    random, rows = np.random.default_rng(0), []
    for topic, own in TOPICS.items():
        words = [*own.split(), "my", "the", "is", "why", "please", "today"]
        rows += [(" ".join(random.choice(words, 9)), random.normal(), topic) for _ in range(200)]
    frame = pd.DataFrame(rows, columns=["note", "wait", "y"])
    frame.loc[5, "note"] = None
    frame.to_csv(tmp_path / "tickets.csv", index=False)
    return tmp_path / "tickets.csv"


def fitted(cli, data, *options):
    cli("fit", data, "--target", "y", "--output", data.with_name("model"), *options)
    return novikoff.load(data.with_name("model"))


@given(st.lists(st.lists(st.text("ab é我,", max_size=8), min_size=1, max_size=4), min_size=1))
def test_frequencies_add_up_to_those_of_the_whole(blocks):
    by_block = (texts.frequencies_in(sheet_of(block), "t", PRESENT_RULES) for block in blocks)
    assert reduce(add, by_block).ngrams() == texts.learn_ngrams(list(chain(*blocks)))[0]


def test_too_many_counts_lose_only_the_rarest():
    def once_each(k):
        return Frequencies.of(9, [["common", f"rare {k}"], []], [np.array([9, 1]), np.array([])])

    with mock.patch("novikoff.reading.coding.vocabulary.MOST_COUNTED", 4):
        words = reduce(add, map(once_each, range(20))).tables[0]
    assert len(words) <= 4 and dict(words.iter_rows())["common"] == 180


def test_parts_are_cut_by_the_size_of_their_texts():
    parts = texts.in_parts(sheet_of(["x" * 99] * 10 + [""] * 1000), 500)
    sizes = [part.frame["t"].str.len_bytes().sum() for part in parts]
    assert max(sizes) < 500 and sum(map(len, parts)) == 1010


@pytest.mark.parametrize("columns", [["--features", "note"], ["--text", "note"]])
@pytest.mark.parametrize("scale", [MEMORY, ("--workers", "2")])
def test_the_coding_and_the_accuracy_are_those_in_memory(cli, tickets, columns, scale):
    frame, whole = pd.read_csv(tickets), fitted(cli, tickets, *columns)
    model = fitted(cli, tickets, *columns, *scale)
    assert (model.transform(frame) != whole.transform(frame)).nnz == 0
    assert model.score(frame, frame.y) > whole.score(frame, frame.y) - 0.02
    assert not list(tickets.with_name("temporary").glob("novikoff-*"))


def test_each_block_is_coded_once_unless_the_disk_is_full(cli, tickets):
    def rows_coded_and_weights():
        with mock.patch.object(texts, "code_texts", wraps=texts.code_texts) as code:
            weights = fitted(cli, tickets, *MEMORY).coef_
        return sum(len(call.args[0]) for call in code.call_args_list), weights

    n_rows, weights = rows_coded_and_weights()
    with mock.patch("novikoff.reading.streaming.spool.LEAST_FREE", np.inf):
        more_rows, same_weights = rows_coded_and_weights()
    assert n_rows == 600 < more_rows and np.array_equal(weights, same_weights)


def test_the_commonest_ngrams_are_kept_if_the_weights_would_not_fit(cli, tickets):
    with mock.patch("novikoff.reading.streaming.plan.BYTES_A_WEIGHT", 2e6):
        model = fitted(cli, tickets, "--features", "note", *MEMORY)
    assert 100 < model.coef_.size <= 275


def test_a_large_file_is_predicted_in_blocks_to_the_same_output(cli, tickets):
    fitted(cli, tickets)
    asked = "predict", tickets.with_name("model"), tickets, "--probabilities", "--keep-columns"
    whole = cli(*asked)
    with (
        mock.patch("novikoff.models.predicting.MOST_TEXT_BYTES", 0),
        mock.patch("novikoff.models.predicting.DataFile", None),
    ):
        in_blocks = cli(*asked)
    assert (in_blocks.stdout, in_blocks.stderr) == (whole.stdout, whole.stderr)


def test_a_proof_still_needs_the_whole_file(cli, tickets):
    assert "must be read whole" in cli.refusal("check", tickets, "--target", "y", *MEMORY)


@pytest.mark.parametrize("scale", [(), MEMORY])
@pytest.mark.parametrize("ending", ["the end", "#tag", '# A "heading"'])
def test_documents_of_many_lines_are_cells(cli, tmp_path, scale, ending):
    documents = [f'line "{k}" of it, and more\nno comma\n' * 70 + ending for k in range(8)]
    documents[5] *= 80
    frame = pd.DataFrame({"text": documents, "y": list("ab") * 4})
    frame.to_csv(tmp_path / "long.csv", index=False)
    model = fitted(cli, tmp_path / "long.csv", *scale)
    assert (model.transform(frame) != novikoff.fit(frame, "y").transform(frame)).nnz == 0
    assert len(cli.json("predict", tmp_path / "model", tmp_path / "long.csv")["prediction"]) == 8
