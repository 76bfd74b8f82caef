"""The regressor, beside the command line and scikit-learn's metrics."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import indet

pytestmark = pytest.mark.filterwarnings("ignore::indet.DataWarning")


def make_sales(rows, seed):
    """An amount that follows from a number, from the weekday of a date and from a word."""
    random = np.random.default_rng(seed)
    size = random.uniform(1, 9, rows).round(2)
    day = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 700, rows), "D")
    is_new = random.random(rows) < 0.5
    words = "a very fine red blue old sturdy chair table lamp from our own shop in town".split()
    advert = [" ".join([*random.choice(words, 8), "mint" if new else "worn"]) for new in is_new]
    amount = 10 * size + 30 * (day.day_of_week == 5) + 40 * is_new + random.normal(0, 3, rows)
    return pd.DataFrame({"size": size, "day": day, "advert": advert}), pd.Series(amount, name="price")


@pytest.fixture(scope="module")
def model():
    return indet.Regressor().fit(*make_sales(600, seed=0))


def test_it_learns_from_numbers_dates_and_text_and_scores_as_scikit_learn_does(model):
    X, y = make_sales(400, seed=1)
    predicted = model.predict(X)
    scores = model.evaluate(X, y)
    assert scores["rmse"] == pytest.approx(metrics.root_mean_squared_error(y, predicted))
    assert scores["r2"] == pytest.approx(model.score(X, y))
    assert scores["rmse"] < 8
    low, high = model.predict_interval(X).T
    assert np.mean((low <= y) & (y <= high)) == pytest.approx(scores["coverage"])
    assert 0.84 < scores["coverage"] < 0.96
    quartiles = model.predict_quantiles(X, [0.25, 0.75])
    assert 0.4 < np.mean((quartiles[:, 0] <= y) & (y <= quartiles[:, 1])) < 0.6


def test_the_command_and_a_pickle_predict_the_same(model, command, tmp_path):
    X, _ = make_sales(20, seed=2)
    model.save(tmp_path / "model")
    X.to_csv(tmp_path / "new.csv", index=False)
    command("predict", "model", "new.csv", "--coverage", "0.8", "-o", "out.csv")
    written = pd.read_csv(tmp_path / "out.csv")
    for same in (indet.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert np.array_equal(same.predict(X), written.prediction)
        assert np.array_equal(same.predict_interval(X, 0.8), written[["low", "high"]])


def test_reasons_name_the_word_and_sum_to_the_amount(model):
    X, y = make_sales(30, seed=3)
    explained = model.explain(X, 4, top=100)
    total = explained["base"] + sum(reason["evidence"] for reason in explained["features"])
    assert total == pytest.approx(model.predict(X)[4])
    words = [reason["value"] for reason in explained["features"] if reason["feature"] == "advert"]
    assert words[0] in ("mint", "worn")
    assert len(model.reasons(X)["contribution_3"]) == 30
    assert "Predicted against true" in model.report(X, y).html


def test_an_audit_finds_a_wrong_amount():
    X, y = make_sales(300, seed=4)
    y[17] *= 10
    audit = indet.Regressor("trees").audit(X, y)
    assert audit["row"][0] == 17
    assert audit["is_outlier"][0]
