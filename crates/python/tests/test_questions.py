"""What a fitted model can be asked, checked against the command line where that has the same answer."""

import html
import io
import json
import pickle

import numpy as np
import pandas as pd
import pytest

import indet


@pytest.fixture
def ask(loan_model, new_loans, command, tmp_path):
    loan_model.save(tmp_path / "model")
    new_loans[0].to_parquet(tmp_path / "new.parquet")
    return lambda name, *options: command(name, "model", "new.parquet", *options).stdout


def test_novelty_decisions_sets_and_reasons_are_the_commands(loan_model, new_loans, ask):
    X, _ = new_loans
    printed = pd.read_csv(
        io.StringIO(ask("predict", "--cost", "default=4", "--coverage", "0.9", "--reasons", "2"))
    )
    assert np.allclose(loan_model.novelty(X), printed.novelty, atol=1e-4)
    assert np.array_equal(loan_model.is_novel(X), printed.is_novel)
    assert list(loan_model.decisions(X, {"default": 4})) == list(printed.decision)
    assert ["|".join(labels) for labels in loan_model.sets(X, 0.9)] == list(printed["set"].fillna(""))
    reasons = loan_model.reasons(X, 2, cost={"default": 4})
    assert reasons["reason_2"] == list(printed.reason_2)
    assert np.allclose(reasons["contribution_1"], printed.contribution_1, atol=1e-3)


def test_a_kept_explainer_gives_what_a_new_one_does(blobs):
    X, y = blobs
    model = indet.Classifier("coupled").fit(X, y)
    model.explain(X)
    assert model.reasons(X[50:]) == pickle.loads(pickle.dumps(model)).reasons(X[50:])


def test_drivers_and_drift_are_the_commands(loan_model, new_loans, ask):
    X, _ = new_loans
    assert loan_model.drivers(X) == json.loads(ask("explain", "--json"))
    assert loan_model.drift(X) == json.loads(ask("drift", "--json"))


def test_drift_takes_an_absent_column_and_text_as_findings(loan_model, new_loans):
    X, _ = new_loans
    report = loan_model.drift(X.drop(columns="age").assign(income="unknown amount"))
    changes = {
        column["column"]: [change["kind"] for change in column["changes"]] for column in report["columns"]
    }
    assert "absent" in changes["age"] and "text" in changes["income"] and not changes["town"]


def test_similar_rows_index_the_training_frame(loan_model, loans, new_loans):
    X, y = loans
    found = loan_model.explain(new_loans[0], 7, training=loans)
    assert found["prediction"] == loan_model.predict(new_loans[0])[7]
    assert len(found["training_rows"]) == 5
    for similar in found["training_rows"]:
        assert similar["label"] == y[similar["row"]]
        assert similar["cells"]["income"] == X.income[similar["row"]]
    with pytest.raises(IndexError):
        loan_model.explain(X, 400)


def test_costs_and_sets_keep_the_labels_type(blobs):
    X, y = blobs
    model = indet.Classifier("coupled").fit(X, y * 1.0)
    assert (model.decisions(X, {2: 1e9}) == 2).sum() > (model.predict(X) == 2).sum()
    assert np.mean([label in labels for label, labels in zip(y, model.sets(X, 0.9), strict=True)]) > 0.85
    with pytest.raises(ValueError, match="a cost is given for `7`"):
        model.decisions(X, {7: 2})


def test_an_audit_puts_a_wrong_label_first(blobs):
    X, y = blobs
    X[17], y[17] = [5, 0, 0, 0], 2
    weights = np.arange(150) > 3
    with pytest.warns(indet.DataWarning, match="weight"):
        audit = indet.Classifier("coupled").audit(X, y, weights * 1.0)
    assert [audit[key][0] for key in ("row", "label", "suggested", "likely_wrong")] == [17, 2, 0, True]


def test_the_report_shows_in_a_frame_and_saves(loan_model, new_loans, tmp_path):
    X, y = new_loans
    report = loan_model.report(X[:60], y[:60], title="Loans <2027>")
    assert "Loans &lt;2027&gt;" in report.html
    assert html.unescape(report._repr_html_().split('srcdoc="')[1].split('"')[0]) == report.html
    report.save(tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text() == report.html
