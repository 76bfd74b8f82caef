"""Scoring and fitting on Spark data frames. The executors need indet, pyarrow and pandas."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

try:
    import pyarrow as pa
    import pyarrow.compute as pc
    from pyspark.sql import Column, DataFrame, functions
    from pyspark.sql.pandas.types import from_arrow_schema
    from pyspark.sql.types import StructType
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(f"indet.spark needs `pip install 'pyspark[sql]'`: {error}") from None
from sklearn.base import clone

from indet import _indet, _parts, _training
from indet._classifier import Classifier
from indet._fitted import Fitted, source_columns
from indet._keywords import given, threads
from indet._messages import DataWarning, of_findings, warn
from indet._regressor import Regressor

__all__ = ["fit", "predict"]

# Spark runs a task on each core.
TASK_THREADS = 1
# A column with more values than this holds no classes, and its sample might not fit on the driver.
MOST_CLASSES = 10_000
TOTAL_SCHEMA = "total string"

Batches = Iterator[pa.RecordBatch]


def predict(
    model: Classifier | Regressor,
    frame: DataFrame,
    *,
    cost: Mapping[Any, float] | None = None,
    coverage: float | None = None,
    features: Sequence[str] | None = None,
    prefix: str = "",
) -> DataFrame:
    """The frame's columns, followed by those of `indet predict`: `prediction`, one `p_<class>` a class,
    `novelty`, `is_novel`, and with `cost` or `coverage` also `decision` or `set`. For amounts
    there are no probabilities, and `coverage` adds `low` and `high`.

    `prefix` is put before the new names. `features` names the columns, in order, for a model that was fitted
    on an array. Like any transformation it is lazy, but missing columns are refused at once.
    """
    fitted = model._model()
    if fitted.takes_images:
        raise ValueError("only a model of tables can score a Spark data frame")
    rule = fitted.rule(cost, coverage)
    cell_rules = _training.cell_rules(model.get_params())

    def read(fitted: Fitted, batch: pa.RecordBatch) -> _indet.Data:
        return fitted.read(batch if features is None else batch.select(features), cell_rules, TASK_THREADS)

    _check_columns(frame, features or (_feature_names(fitted) if fitted.has_names else []))
    if not fitted.has_names and len(features or frame.columns) != fitted.width:
        raise ValueError(f"the model was fitted on an array; name its {fitted.width} columns in `features=`")
    added = _predictions(fitted, None, rule, prefix).schema
    if taken := {name.lower() for name in frame.columns} & {name.lower() for name in added.names}:
        raise ValueError(f"the frame already has the columns {sorted(taken)}; give `prefix=`")
    shared = frame.sparkSession.sparkContext.broadcast(fitted)

    def score(batches: Batches) -> Batches:
        for batch in filter(len, batches):
            columns = _predictions(shared.value, read(shared.value, batch), rule, prefix)
            names = batch.schema.names + columns.schema.names
            yield pa.RecordBatch.from_arrays(batch.columns + columns.columns, names)

    return frame.mapInArrow(score, StructType(frame.schema.fields + from_arrow_schema(added).fields))


def fit(
    frame: DataFrame, label: str, *, weight: str | None = None, sample_rows: int = 100_000, **keywords: Any
) -> Classifier:
    """Fits the diagonal coupled field on all rows, by merging the statistics of each partition.

    About `sample_rows` rows, and more for rare classes, are collected to type the columns, choose kappa and
    judge the model. `keywords` are those of `Classifier`. The frame is read three times, and must have the
    same rows each time.
    """
    classifier: Classifier = Classifier("coupled", covariance="diagonal").set_params(**keywords)
    params = classifier._listed_params()
    driver_threads = threads(classifier.n_jobs)
    training = _indet.Training(given(params), driver_threads)
    _parts.check_mergeable(training)
    if sample_rows < 1:
        raise ValueError(f"`sample_rows=` must be at least 1, but is {sample_rows}")
    _check_columns(frame, [label] if weight is None else [label, weight])

    if weight is not None:
        frame = frame.where(~_column(weight).eqNullSafe(0))
    sample = _sample(frame, label, sample_rows, params["seed"] or 0)
    X = sample.drop_columns(label)
    y = sample[label].to_pandas().rename(label)
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        draft = clone(classifier).fit(X, y, weight)._model()

    keywords = _training.cell_rules(params) | {"label": label, "weight": weight}
    total = _summarise(frame.where(_class_name(frame, label).isNotNull()), draft, keywords)
    rows = _training.read(params, driver_threads, X, y, weight, None, None)
    model = total.fit(training, draft.model, rows.data, classifier.independent_rows, driver_threads)
    classifier._adopt(Fitted(model))
    warn(of_findings(classifier.description_["findings"], rows.data.rows))
    return classifier


def _column(name: str) -> Column:
    """Quoted, as Spark would take a dot for a nested field."""
    return functions.col("`" + name.replace("`", "``") + "`")


def _feature_names(fitted: Fitted) -> list[str]:
    return source_columns(fitted.description["schema"])


def _check_columns(frame: DataFrame, needed: Sequence[str]) -> None:
    present = {name.strip().casefold() for name in frame.columns}
    if absent := [name for name in needed if name.strip().casefold() not in present]:
        raise ValueError(f"the frame lacks the columns {absent}")


def _predictions(fitted: Fitted, data: _indet.Data | None, rule: str, prefix: str) -> pa.RecordBatch:
    """The new columns, with classes in the type that their labels had."""
    table = pa.ipc.open_file(_parts.prediction_columns(fitted.model, data, rule)).read_all()
    names = pa.array(fitted.description["classes"])
    labels = pa.array(fitted.classes.tolist())
    columns = {}
    for name in table.drop_columns("row").column_names:
        cells = table[name].combine_chunks()
        is_class = name in ("prediction", "decision") and not fitted.predicts_amounts
        columns[prefix + name] = labels.take(pc.index_in(cells, names)) if is_class else cells
    return pa.record_batch(columns)


def _class_name(frame: DataFrame, label: str) -> Column:
    """Null for a row without a label."""
    name = _column(label).cast("string")
    is_float = dict(frame.dtypes).get(label) in ("float", "double")
    return functions.when(name != "NaN" if is_float else functions.trim(name) != "", name)


def _sample(frame: DataFrame, label: str, sample_rows: int, seed: int) -> pa.Table:
    """Labelled rows, with every class."""
    class_name = _class_name(frame, label)
    counts = frame.groupBy(class_name.alias("name")).count().limit(MOST_CLASSES + 1).collect()
    if len(counts) > MOST_CLASSES:
        raise ValueError(f"{label!r} has over {MOST_CLASSES} values, which are too many for classes")
    class_rows = {row["name"]: row["count"] for row in counts}
    if unlabelled := class_rows.pop(None, 0):
        warn([f"Left out {unlabelled} row(s) without a label."])
    if not class_rows:
        raise ValueError("the frame has no rows to train on")
    rates = _parts.sampling_rates(list(class_rows.values()), sample_rows)
    return frame.sampleBy(class_name, dict(zip(class_rows, rates, strict=True)), seed).toArrow()


def _summarise(frame: DataFrame, draft: Fitted, keywords: dict[str, Any]) -> Any:
    """The statistics of all rows. One last task merges those of the partitions as they stream in."""
    shared = frame.sparkSession.sparkContext.broadcast(draft)

    def summarise(batches: Batches) -> Batches:
        total = _parts.Total()
        for batch in filter(len, batches):
            total.add_rows(shared.value.model, shared.value.read(batch, keywords, TASK_THREADS))
        yield pa.record_batch({"total": [total.json()]})

    try:
        parts = frame.mapInArrow(summarise, TOTAL_SCHEMA)
        [merged] = parts.repartition(1).mapInArrow(_merge, TOTAL_SCHEMA).collect()
    finally:
        shared.unpersist()
    total = _parts.Total()
    total.add_json(merged["total"])
    return total


def _merge(batches: Batches) -> Batches:
    total = _parts.Total()
    for batch in batches:
        for part in batch["total"]:
            total.add_json(part.as_py())
    yield pa.record_batch({"total": [total.json()]})
