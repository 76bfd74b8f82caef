import os
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from conftest import make_loans
from pyspark.sql import SparkSession

import indet
import indet.spark

PROBABILITIES = ["p_default", "p_repaid"]


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    os.environ |= {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.execution.arrow.maxRecordsPerBatch": "128",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
    }
    session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    yield session
    session.stop()


def frame_of(spark, table):
    return spark.createDataFrame(pa.Table.from_pandas(table, preserve_index=False))


def test_spark_predicts_as_python_and_the_command_do(spark, loan_model, new_loans, command, tmp_path):
    X, _ = new_loans
    frame = frame_of(spark, X.assign(key=range(len(X)))).selectExpr("*", "array(key) as nested")
    scored = indet.spark.predict(loan_model, frame, cost={"default": 4}, coverage=0.9)
    added = ["prediction", *PROBABILITIES, "novelty", "is_novel", "decision", "set"]
    assert scored.columns == frame.columns + added
    scored = scored.toArrow().to_pandas().sort_values("key", ignore_index=True)
    pd.testing.assert_frame_equal(scored[X.columns], X)
    np.testing.assert_allclose(scored[PROBABILITIES], loan_model.predict_proba(X), rtol=1e-12)
    assert scored.prediction.tolist() == loan_model.predict(X).tolist()

    loan_model.save(tmp_path / "model.indet")
    X.to_csv(tmp_path / "new.csv", index=False)
    command(
        "predict", "model.indet", "new.csv", "--cost", "default=4", "--coverage", "0.9", "-o", "out.parquet"
    )
    pd.testing.assert_frame_equal(scored[added], pd.read_parquet(tmp_path / "out.parquet")[added])


def test_spark_predicts_amounts_as_python_does(spark, loans):
    X, y = loans[0].drop(columns="income"), loans[0].income
    model = indet.Regressor("trees").fit(X, y)
    frame = frame_of(spark, X.assign(key=range(len(X))))
    scored = indet.spark.predict(model, frame, coverage=0.8).toArrow().to_pandas().sort_values("key")
    assert np.array_equal(scored.prediction, model.predict(X))
    assert np.array_equal(scored[["low", "high"]], model.predict_interval(X, 0.8))


def test_the_command_reads_the_parts_that_spark_writes(spark, loan_model, new_loans, command, tmp_path):
    X, _ = new_loans
    frame = frame_of(spark, X.assign(key=range(len(X))))
    frame.write.partitionBy("town").parquet(str(tmp_path / "parts"))
    loan_model.save(tmp_path / "model.indet")
    command("predict", "model.indet", "parts", "--id", "key", "-o", "out.parquet")
    written = pd.read_parquet(tmp_path / "out.parquet").sort_values("key")
    np.testing.assert_allclose(written[PROBABILITIES], loan_model.predict_proba(X), rtol=1e-12)


def test_a_fit_on_spark_is_the_fit_on_all_rows(spark, command, tmp_path):
    X, y = make_loans(6000, seed=2)
    y = (y == "repaid").astype(int).mask(X.index < 3, 2)
    weights = np.random.default_rng(0).integers(0, 4, len(X)).astype(float) + (y == 2)
    # Sorted, so that partitions lack classes and towns. Some are empty.
    table = X.assign(outcome=y, weight=weights).sort_values(["outcome", "town"])
    frame = frame_of(spark, table).repartition(4, "outcome")
    keywords = {"recipe": "paper", "kappa": -0.3}
    model = indet.spark.fit(frame, "outcome", weight="weight", sample_rows=1000, **keywords)
    assert model.classes_.tolist() == [0, 1, 2]
    assert model.description_["training_rows"] == (weights > 0).sum()
    assert 900 < model.description_["sample_rows"] < 1100

    expected = indet.Classifier("coupled", **keywords).fit(X, y, weights).predict_proba(X)
    np.testing.assert_allclose(model.predict_proba(X), expected, atol=1e-6)
    scored = indet.spark.predict(model, frame_of(spark, X[:50])).toArrow()
    assert scored["prediction"].to_pylist() == expected[:50].argmax(axis=1).tolist()

    model.save(tmp_path / "model.indet")
    X.to_csv(tmp_path / "new.csv", index=False)
    command("predict", "model.indet", "new.csv", "-o", "out.parquet")
    written = pd.read_parquet(tmp_path / "out.parquet")
    np.testing.assert_allclose(written[["p_0", "p_1", "p_2"]], expected, atol=1e-6)


def test_mistakes_are_refused_before_any_job(spark, loan_model, new_loans):
    frame = frame_of(spark, new_loans[0])
    with pytest.raises(ValueError, match="lacks the columns.*income"):
        indet.spark.predict(loan_model, frame.drop("income"))
    with pytest.raises(ValueError, match="novelty.*prefix="):
        indet.spark.predict(loan_model, frame.selectExpr("*", "1 as Novelty"))
    with pytest.raises(ValueError, match="diagonal"):
        indet.spark.fit(frame, "town", covariance="full")
    with pytest.raises(ValueError, match="lacks the columns.*outcome"):
        indet.spark.fit(frame, "outcome")
