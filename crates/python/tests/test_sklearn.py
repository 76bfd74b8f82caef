"""scikit-learn's own checks, and the tools that are built on its interface."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import indet

pytestmark = pytest.mark.filterwarnings("ignore::indet.DataWarning")

EXPECTED_FAILURES = {
    "check_sample_weight_equivalence_on_dense_data": "repeated rows are held out, batched and sampled otherwise"
}


# The checks fit over a hundred models, so the default ensemble trains its networks only briefly.
@parametrize_with_checks(
    [indet.Classifier(epochs=2), indet.Regressor(epochs=2)], expected_failed_checks=lambda _: EXPECTED_FAILURES
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_pipeline_in_two_processes_scores_as_in_one(blobs):
    pipeline = make_pipeline(StandardScaler(), indet.Classifier("trees"))
    scores = cross_val_score(pipeline, *blobs, cv=2, n_jobs=2, error_score="raise")
    assert scores.min() > 0.8
    assert np.array_equal(scores, cross_val_score(pipeline, *blobs, cv=2))


def test_grid_search_takes_numpy_values(blobs):
    grid = {"epochs": np.array([1, 60])}
    search = GridSearchCV(indet.Classifier("softmax"), grid, cv=2, scoring="neg_log_loss", error_score="raise")
    assert search.fit(*blobs).best_params_ == {"epochs": 60}


def test_shap_explains_a_model_of_a_frame(loan_model, loans):
    import shap

    X, _ = loans
    rows = X.to_numpy(object)
    explainer = shap.KernelExplainer(loan_model.predict_proba, X[:10])
    values = explainer.shap_values(rows[10:16], silent=True)
    assert np.allclose(values.sum(axis=1) + explainer.expected_value, loan_model.predict_proba(X[10:16]))
    assert np.abs(values).mean(axis=(0, 2)).argmax() == X.columns.get_loc("income")


def test_a_loaded_model_keeps_its_keywords(blobs, tmp_path):
    fitted = indet.Classifier("cipnn", latent=2, epochs=3, random_state=5).fit(*blobs)
    fitted.save(tmp_path / "model")
    again = clone(indet.load(tmp_path / "model")).fit(*blobs)
    assert np.array_equal(again.predict_proba(blobs[0]), fitted.predict_proba(blobs[0]))
