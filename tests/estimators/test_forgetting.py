"""`MulticlassPerceptron` on a stream: its average follows a change, and evens out noise."""

import pickle

import numpy as np
import pandas as pd
import pytest
from river import datasets, feature_extraction
from sklearn.feature_extraction.text import TfidfVectorizer
from support import FIXTURES, planted, shared

import novikoff
from novikoff import MulticlassPerceptron


def hits(rows):
    model, found = MulticlassPerceptron(), []
    for x, y in rows:
        found.append(model.predict_one(x) == y)
        model.learn_one(x, y)
    return np.array(found)


def by_the_book(X, y, memory):
    """The mean weights of two classes, kept eagerly, with the intercept last."""
    w, mean, log_square = np.zeros(X.shape[1] + 1), 0, 0
    for seen, (x, sign) in enumerate(zip(X, 2 * y - 1), start=1):
        share = 1 / min(seen, memory)
        log_square += share * (np.log(np.mean(x[x != 0] ** 2)) - log_square)
        loss, constant = max(0, 1 - sign * (w[:-1] @ x + w[-1])), np.exp(log_square)
        w = w + 2 * sign * min(1, loss / (2 * (x @ x + constant))) * np.append(x, constant)
        mean += share * (w - mean)
    return mean


def test_it_follows_labels_that_flip():
    rows = enumerate(datasets.synth.SEA(seed=0).take(6000))
    assert hits((x, y != (k >= 3000)) for k, (x, y) in rows)[3000:].mean() > 0.9


def test_it_evens_out_noise():
    assert hits(datasets.synth.SEA(seed=0, noise=0.1).take(4000)).mean() > 0.84


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_after_a_million_rows_the_average_is_that_of_the_last(dtype):
    X, y = planted(5000, 3, noise=0.1)
    X, model = dtype(X * 7), MulticlassPerceptron()
    for _ in range(200):
        model.partial_fit(X, y)
    expected = by_the_book(X, y.astype(int), memory=101)  # the date grows by a hundredth
    np.testing.assert_allclose(np.append(model.coef_, model.intercept_), expected, atol=2e-3)


def test_rows_batches_and_files_agree(tmp_path):
    X, y = planted(3000, 3, noise=0.1)
    by_batch, by_row = (MulticlassPerceptron().fit(X, y) for _ in range(2))
    for model in (by_batch, by_row):  # to just short of where the dates are rewound
        model.partial_fit(np.tile(X, (8, 1)), np.tile(y, 8))
    dates = [by_batch._learner.machine.run["seen"][0]]
    dates.append(by_batch.partial_fit(X, y)._learner.machine.run["seen"][0])
    assert dates[1] < dates[0]
    for k, (x, label) in enumerate(zip(X, y)):
        by_row.learn_one(x, label)
        if k == 100:
            by_row = pickle.loads(pickle.dumps(by_row))
        if k == 2950:
            novikoff.save(by_row, tmp_path / "model.nvk")
            by_row = novikoff.load(tmp_path / "model.nvk")
    np.testing.assert_allclose(by_row.decision_function(X), by_batch.decision_function(X), 1e-9)


@pytest.mark.parametrize("shuffle", [True, False])
def test_only_a_batch_that_is_grouped_by_class_is_mixed(shuffle):
    X, y = planted(400, 3, noise=0.1)
    for order, is_grouped in ((np.arange(400), False), (np.argsort(y), True)):
        model = MulticlassPerceptron(shuffle=shuffle).partial_fit(X[order], y[order])
        in_order = MulticlassPerceptron().partial_fit(X[order[:1]], y[order[:1]], [0, 1])
        for row in order[1:]:
            in_order.learn_one(X[row], y[row])
        assert np.allclose(model.coef_, in_order.coef_) != (shuffle and is_grouped)


def test_a_stored_stream_predicts_the_same_and_then_forgets():
    unpickled = pickle.loads((FIXTURES / "pickles-v2" / "stream.pkl").read_bytes())
    models = unpickled, novikoff.load(FIXTURES / "models-v2" / "stream.nvk")
    for model in models:
        scores = model.learn_one({}, "low", w=0).decision_one({"a": 1})
        np.testing.assert_allclose(scores, [1.631569503, -2.272597165, 0.641027663])
        for k in range(300):
            model.learn_one({"a": k % 3 - 1}, ["high", "middle", "low"][k % 3])
        assert model.predict_one({"a": 1}) == "low"
    assert np.array_equal(models[0].coef_, models[1].coef_)


def test_an_intent_that_is_renamed():
    train, test = (pd.read_csv(shared(f"text/banking77_{part}.csv")) for part in ("train", "test"))
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    X, y = words.fit_transform(train["text"]), train["category"]
    renamed = {"card_arrival": "card_delivery_estimate"}
    model = MulticlassPerceptron().fit(X, y).partial_fit(X, y.replace(renamed))
    is_right = model.predict(words.transform(test["text"])) == test["category"].replace(renamed)
    assert is_right[test["category"] == "card_arrival"].sum() >= 35 and is_right.mean() > 0.88


def test_twenty_intents_as_accurately_as_river():
    frame = pd.read_csv(shared("text/banking20_labels.csv")).sample(frac=1, random_state=0)
    bags = map(feature_extraction.BagOfWords().transform_one, frame["text"])
    assert hits(zip(bags, frame["label"])).mean() > 0.855
