import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, cross_val_score

from indet import DataWarning, coupled, fusion
from indet.metrics import RiskScorer, risk_profile

REFERENCE = Path(__file__).parents[2] / "coupled/tests/reference/algebra.json"


def test_the_algebra_gives_the_reference_values():
    rows = json.loads(REFERENCE.read_text())
    kappa = [row["kappa"] for row in rows]
    p = [0.5, 0.3, 0.15, 0.05]
    found = {
        "exp(-0.7)": coupled.exp(-0.7, kappa),
        "ln(0.2)": coupled.log(0.2, kappa),
        "product(0.9, 0.8, 0.7)": coupled.product([0.9, 0.8, 0.7], kappa),
        "coupled_probability(0.5, 0.3, 0.15, 0.05)[0]": coupled.coupled_probabilities(p, kappa)[:, 0],
        "entropy(0.5, 0.3, 0.15, 0.05)": coupled.entropy(p, kappa),
        "generalized_mean(0.5, 0.3, 0.15, 0.05)": coupled.generalised_mean(p, kappa),
    }
    for name, values in found.items():
        assert_allclose(values, [row[name] for row in rows], rtol=1e-9, err_msg=name)


def test_the_algebra_broadcasts_as_numpy_does():
    random = np.random.default_rng(0)
    x = random.uniform(0.7, 1.3, (5, 8))[::-1, ::2]
    y = random.uniform(0.7, 1.3, 4)
    k = np.array([-0.5, 0.3]).reshape(2, 1, 1)
    assert_allclose(coupled.log_exp(x, k), np.log1p(k * x) / k)
    assert_allclose(coupled.log_from_log(np.log(x), k), (x**k - 1) / k)
    assert_allclose(coupled.add(x, y, k), x + y + k * x * y)
    assert_allclose(coupled.subtract(x, y, k), (x - y) / (1 + k * y))
    assert_allclose(coupled.multiply(x, y, k), (x**k + y**k - 1) ** (1 / k))
    assert_allclose(coupled.divide(x, y, k), (x**k - y**k + 1) ** (1 / k))
    assert_allclose(coupled.power(x, 2, k), (2 * x**k - 1) ** (1 / k))
    assert_allclose(coupled.product(x, 0, axis=0), x.prod(axis=0))
    assert_allclose(coupled.log_product(-1000 * x, 0), -1000 * x.sum(axis=1))
    assert_allclose(coupled.generalised_mean(x, 1, weights=y), np.average(x, 1, y))
    p = x / x.sum(axis=0)
    assert_allclose(coupled.coupled_probabilities(p, -1, axis=0), p**2 / (p**2).sum(axis=0))
    assert_allclose(coupled.cross_entropy(p, p[::-1], 0, axis=0), -(p * np.log(p[::-1])).sum(axis=0))
    assert_allclose(coupled.divergence(p, p[::-1], 0, axis=0), (p * np.log(p / p[::-1])).sum(axis=0))
    assert isinstance(coupled.exp(1, 0), float)
    assert coupled.exp([], 1).shape == (0,)
    assert np.isnan(coupled.log(-1, 0.5))
    with pytest.raises(ValueError, match="broadcast"):
        coupled.add([1, 2], [1, 2, 3], 0)


@pytest.mark.parametrize("labels", [["ant", "bee", "cat"], [2, 9, 10], np.arange(3).astype("datetime64[D]")])
def test_the_risk_profile_is_a_generalised_mean(labels):
    random = np.random.default_rng(0)
    p = random.dirichlet([2, 2, 2], 200)
    columns = random.integers(0, 3, 200)
    y = np.array(labels)[columns]
    weights = random.integers(0, 4, 200)
    true = p[np.arange(200), columns]
    assert_allclose(risk_profile(y, p), np.exp(-log_loss(columns, p)))
    assert_allclose(risk_profile(y, p[:, ::-1], "decisiveness", labels=labels[::-1]), true.mean())
    robustness = np.average(true ** (-2 / 3), weights=weights) ** -1.5
    assert_allclose(risk_profile(y, np.log(p), "robustness", sample_weight=weights, log=True), robustness)
    assert_allclose(risk_profile(y, p, [-1, 1]), [1 / (1 / true).mean(), true.mean()])


def test_the_risk_profile_floors_nothing_and_refuses_bad_input():
    assert_allclose(risk_profile([False, True], [0.2, 0.6], 1), 0.7)
    with pytest.warns(DataWarning, match="1 row"):
        assert risk_profile(["a", "z"], [[0.5, 0.5]] * 2, labels=["a", "b"]) == 0
    with pytest.raises(ValueError, match="position 1 sum to 1.5"):
        risk_profile([0, 1], [[0.5, 0.5], [1, 0.5]])
    with pytest.raises(ValueError, match="negative"):
        risk_profile([0, 1], [0.5, 1.5])
    with pytest.raises(ValueError, match="labels="):
        risk_profile([0, 0], [0.5, 0.5])


def test_the_scorer_works_in_scikit_learn(blobs):
    losses = cross_val_score(LogisticRegression(), *blobs, scoring="neg_log_loss")
    assert_allclose(cross_val_score(LogisticRegression(), *blobs, scoring=RiskScorer()), np.exp(losses))
    search = GridSearchCV(LogisticRegression(), {"C": [1e-6, 1]}, scoring=RiskScorer("robustness"))
    assert search.fit(*blobs, sample_weight=1 + blobs[1]).best_params_ == {"C": 1}


def test_fusion_is_the_coupled_product():
    first, second = np.random.default_rng(0).dirichlet([2, 2, 2], (2, 50))
    prior = np.array([0.5, 0.3, 0.2])

    def normalised(values):
        return values / values.sum(axis=1, keepdims=True)

    assert_allclose(fusion.fuse([first, second], 0, prior), normalised(first * second / prior))
    product = (normalised(first / prior) ** -0.5 + normalised(second / prior) ** -0.5 - 1) ** -2
    fused = fusion.fuse(np.log([first, second]), -0.5, prior, log=True)
    assert_allclose(np.exp(fused), normalised(product * prior))
    with pytest.raises(ValueError, match="49 rows instead of 50"):
        fusion.fuse([first, second[1:]], 0, prior)
    with pytest.raises(ValueError):
        fusion.fuse([first, second], 0, [0.5, 0.5])


def test_a_fitted_kappa_discounts_copies_of_one_model():
    random = np.random.default_rng(0)
    p = random.uniform(0.02, 0.98, 2000)
    y = np.where(random.random(2000) < p, "yes", "no")
    copies = [p] * 3
    rule = fusion.fit(copies, y)
    assert rule.kappa < -0.1
    assert_allclose(rule.prior, [(y == "no").mean(), (y == "yes").mean()])
    independent = fusion.fit(copies, y, kappa=0)
    assert log_loss(y, rule.fuse(copies)) < log_loss(y, independent.fuse(copies)) - 0.05
