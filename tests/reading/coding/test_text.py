import json
import unicodedata
import zipfile
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from support import FIXTURES, shared

import novikoff
from novikoff.reading.coding import texts as ngrams

NOTES = pd.DataFrame(
    [
        (3, "my card, it is lost", "app", "card"),
        (5, "I have lost the card", "web", "card"),
        (1, "我的卡丢了", "app", "card"),
        (2, "what is the rate\ntoday", "web", "rate"),
        (4, "show me today's rate", "app", "rate"),
        (2, "今天的汇率是多少", "web", "rate"),
        (9, "", "web", "none"),
        (8, "NA", "app", "none"),
    ],
    columns=["wait", "note", "channel", "topic"],
)


@pytest.fixture
def notes(tmp_path):
    NOTES.to_csv(tmp_path / "notes.csv", index=False)
    return tmp_path / "notes.csv"


def test_the_values_are_nearly_tfidf():
    texts = ["a cat sat", "the dog sat down", ""]
    found, X = ngrams.learn_ngrams(texts)
    words = TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"\w+")
    theirs = words.fit_transform(texts).toarray()
    np.testing.assert_allclose(X.toarray()[:, : theirs.shape[1]], theirs, atol=0.02)
    assert (ngrams.code_texts(texts, found) != X).nnz == 0
    with mock.patch("novikoff.reading.coding.vocabulary.MOST_NGRAMS", 3):
        assert ngrams.learn_ngrams(texts)[0].terms[0] == ("sat",)


@pytest.mark.parametrize("options", [["--model", "multiclass"], ["--model", "voted"], []])
def test_fit_and_predict_beside_other_columns(cli, notes, tmp_path, options):
    path, new = tmp_path / "model.nvk", tmp_path / "new.csv"
    fit = "fit", notes, "--target", "topic", "--text", "note", "--scale", "--output", path
    assert "word and character n-grams" in cli(*fit, *options).stderr
    rows = pd.DataFrame({"channel": "app", "note": ["卡丢了", "the rate today", None], "wait": 3})
    rows.loc[2, "wait"] = 20
    rows.to_csv(new, index=False)
    expected = ["card", "rate", "none"]
    assert cli.json("predict", path, new)["prediction"] == expected
    assert cli.json("predict", path, new, "--memory", "1GB")["prediction"] == expected
    assert novikoff.load(path).predict(rows).tolist() == expected


def test_each_character_of_an_unspaced_script_is_a_word():
    words = ngrams.learn_ngrams(["iPhone丢了"])[0].terms[0]
    assert set(words) == {"iphone", "丢", "了", "iphone 丢", "丢 了"}


def test_a_stored_model_reads_a_file_of_one_column(cli, write):
    new = write('note\n"lost, my card"\n\nwhat rate\n')
    found = cli.json("predict", FIXTURES / "models-v2" / "text.nvk", new)["prediction"]
    assert (found[0], found[-1], len(found)) == ("card", "rate", 3)


def test_damaged_ngrams_are_refused(tmp_path):
    with zipfile.ZipFile(FIXTURES / "models-v2" / "text.nvk") as stored:
        members = {name: stored.read(name) for name in stored.namelist()}
    document = json.loads(members["model.json"])
    document["table"]["ngrams"]["note"]["terms"][0].pop()
    with zipfile.ZipFile(tmp_path / "cut.nvk", "w") as cut:
        for name, content in (members | {"model.json": json.dumps(document)}).items():
            cut.writestr(name, content)
    with pytest.raises(ValueError, match="damaged"):
        novikoff.load(tmp_path / "cut.nvk")


@pytest.mark.parametrize("command", ["check", "removals"])
def test_a_certificate_records_the_coding(cli, tmp_path, command):
    path, proof, page = (tmp_path / name for name in ("in.csv", "proof.json", "page.html"))
    frame = pd.concat([NOTES, NOTES[:1].assign(topic="rate")], ignore_index=True)
    frame.to_csv(path, index=False)
    asked = "--target", "topic", "--positive", "card", "--text", "note", "--report", page
    cli(command, path, *asked, "--certificate", proof)
    assert "'note' is taken as" in cli("verify", proof, path).stdout
    novikoff.verify(proof, frame.drop(columns="topic"), frame["topic"])
    frame.replace("I have lost the card", "I have lost the cart").to_csv(path, index=False)
    cli("verify", proof, path, code=1)


def test_sentences_are_text_without_the_option(cli, notes, tmp_path):
    check, proof = ("check", notes, "--target", "topic"), tmp_path / "proof.json"
    assert cli.json(*check, "--certificate", proof) == cli.json(*check, "--text", "note")
    assert cli.json("verify", proof, notes)["valid"]
    as_levels = cli(*check, "--categorical", "note", "--missing", "drop")
    assert "one-hot coded" in as_levels.stderr and "n-grams" not in as_levels.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--text", "topic"], "another role"),
        (["--text", "body"], "no column 'body'"),
        (["--text", "note", "--memory", "1GB"], "reads one file whole"),
    ],
)
def test_refusals(cli, notes, options, message):
    assert message in cli.refusal("check", notes, "--target", "topic", *options)


def test_many_classes_take_one_line(cli, write, tmp_path):
    path = write("x,y\n" + "".join(f"{k},c{k}\n" for k in range(12)))
    printed = cli("fit", path, "--target", "y", "--model=perceptron", "--output", tmp_path / "m")
    assert "not_separable for 10 classes" in printed.stdout and printed.stdout.count("\n") == 2


def test_banking77(cli, tmp_path):
    train, test = (shared(f"text/banking77_{part}.csv") for part in ("train", "test"))
    asked = "--target", "category", "--text", "text", "--model", "multiclass"
    cli("fit", train, *asked, "--output", tmp_path / "model.nvk")
    found = cli.json("predict", tmp_path / "model.nvk", test, "--target", "category")
    assert found["accuracy"] >= 0.9


def test_an_accent_is_the_same_in_either_form(cli, write, tmp_path):
    text = "note,y\ncafé crème,a\ncafe creme,b\n"
    proof, model = tmp_path / "proof.json", tmp_path / "model.nvk"
    options = write(text), "--target", "y", "--text", "note"
    cli("check", *options, "--certificate", proof)
    cli("fit", *options, "--output", model)
    expected = cli("predict", model, options[0]).stdout
    decomposed = write(unicodedata.normalize("NFD", text))
    cli("verify", proof, decomposed)
    assert unicodedata.normalize("NFC", cli("predict", model, decomposed).stdout) == expected
