"""Every way to hold rows and labels."""

import io
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import indet
from indet._batches import batches


def field(**keywords):
    return indet.Classifier("coupled", **keywords)


def printed_probabilities(result):
    table = pd.read_csv(io.StringIO(result.stdout))
    return table.filter(regex="^p_").to_numpy()


def test_one_table_in_every_form_gives_one_model(loans, command, tmp_path):
    X, y = loans
    X.assign(outcome=y).to_csv(tmp_path / "loans.csv", index=False)
    command("fit", "loans.csv", "--label", "outcome", "--model", "trees", "-o", "model")
    expected = indet.load(tmp_path / "model").predict_proba(X)
    assert np.allclose(printed_probabilities(command("predict", "model", "loans.csv")), expected, atol=1e-6)

    chunked = pa.Table.from_batches(pa.table(X).to_batches(150))
    for table in [X, X.convert_dtypes(), X.astype(object), pl.from_pandas(X), chunked]:
        assert np.array_equal(indet.Classifier("trees").fit(table, y).predict_proba(table), expected)


@pytest.mark.parametrize("file", ["new.csv", "new.parquet"])
def test_the_command_reads_a_saved_model(loan_model, new_loans, command, tmp_path, file):
    X, _ = new_loans
    X.to_csv(tmp_path / "new.csv", index=False)
    X.to_parquet(tmp_path / "new.parquet")
    loan_model.save(tmp_path / "model")
    printed = printed_probabilities(command("predict", "model", file))
    assert np.allclose(printed, loan_model.predict_proba(X), atol=1e-6)


def test_the_command_takes_an_array_for_a_model_of_one(blobs, command, tmp_path):
    X, y = blobs
    model = field().fit(X, y)
    model.save(tmp_path / "model")
    np.save(tmp_path / "rows.npy", X)
    assert np.allclose(
        printed_probabilities(command("predict", "model", "rows.npy")), model.predict_proba(X), atol=1e-6
    )


def test_the_command_returns_its_status(command):
    assert command("info", "absent", check=False).returncode == 1
    assert command("--no-such-option", check=False).returncode == 2


@pytest.mark.parametrize(
    "classes",
    [
        np.array([-1, 10, 9], np.int8),
        np.array([2.0, 0.0, 1.0]),
        np.array([2**62, 2**62 + 1, 0]),
        np.array([True, False, True]),
        np.array(["10", "9", "1.0"]),
        np.array(["b", "é", "A"], object),
        np.array(["2020-01-01", "2019-05-05", "2021-01-01"], "datetime64[D]"),
    ],
    ids=lambda classes: classes.dtype.name,
)
def test_labels_come_back_as_they_were(blobs, classes, tmp_path):
    X, y = blobs
    fitted = field().fit(X, classes[y])
    fitted.save(tmp_path / "model")
    for model in [fitted, pickle.loads(pickle.dumps(fitted)), indet.load(tmp_path / "model")]:
        assert np.array_equal(model.classes_, np.unique(classes))
        assert model.predict(X).dtype == classes.dtype
        assert np.array_equal(model.predict(X), model.classes_[model.predict_proba(X).argmax(axis=1)])
        assert model.score(X, classes[y]) > 0.85


def test_a_frame_goes_by_name_and_an_array_by_position(loans):
    X, y = loans
    model = field(ignore="age").fit(X, y)
    expected = model.predict_proba(X)
    assert list(model.feature_names_in_) == list(X.columns)
    assert np.array_equal(model.predict_proba(X[X.columns[::-1]].drop(columns="age")), expected)
    assert np.array_equal(model.predict_proba(X.to_numpy()), expected)
    with pytest.raises(ValueError, match="needs `income`"):
        model.predict(X.drop(columns="income"))


def test_a_row_does_not_depend_on_its_batch_or_its_layout(blobs):
    X, y = blobs
    model = indet.Classifier("trees", ignore=0).fit(X, y)
    expected = model.predict_proba(X)
    assert np.array_equal(np.vstack([model.predict_proba(row[None]) for row in X]), expected)
    for same in [np.asfortranarray(X), X.tolist(), X.astype(">f8"), pd.DataFrame(X), pl.DataFrame(X)]:
        assert np.array_equal(model.predict_proba(same), expected)
    assert model.predict_proba(X[:0]).shape == (0, 3)


def test_a_long_table_is_answered_as_its_parts_are(loans):
    X, y = loans
    model = field(n_jobs=1).fit(X, y)
    copies = 70
    long = pd.concat([X] * copies)
    for table in [long, long.to_numpy(), pl.from_pandas(long), pa.table(long)]:
        assert len(list(batches(table, threads=1))) == 2
        assert np.array_equal(model.predict_proba(table), np.tile(model.predict_proba(X), (copies, 1)))
    assert np.array_equal(model.novelty(long), np.tile(model.novelty(X), copies))
    cost = {"default": 4}
    assert np.array_equal(model.decisions(long, cost), np.tile(model.decisions(X, cost), copies))
    assert model.sets(long) == model.sets(X) * copies


def test_a_message_on_a_long_table_counts_from_its_first_row(loans):
    X, y = loans
    model = field(n_jobs=1).fit(X, y)
    long = pd.concat([X] * 70).astype({"age": object})
    long.iloc[-1, 1] = "old"
    with pytest.raises(ValueError, match="row 28000"):
        model.predict(long)
    with pytest.warns(indet.DataWarning, match="row 28000") as caught:
        model.set_params(bad_cells="missing").predict(long)
    assert len(caught) == 1


def test_an_index_is_no_column_and_a_categorical_of_numbers_holds_categories(loans):
    X, y = loans
    X = X.assign(age=(X.age // 20).astype("category")).set_index(np.arange(len(X)) * 7.5)
    columns = field().fit(X, y).description_["schema"]["columns"]
    assert [column["name"] for column in columns] == list(X.columns)
    assert sorted(columns[1]["categories"]) == ["0", "1", "2", "3"]


def test_one_polars_row_with_a_gap(loan_model):
    row = {"income": 61.0, "age": 30, "town": "Ayr", "owner": True, "noise": None}
    expected = loan_model.predict_proba(pd.DataFrame([row]))
    assert np.array_equal(loan_model.predict_proba(pl.DataFrame([row])), expected)


def test_pandas_needs_no_pyarrow():
    program = """
import sys
sys.modules["pyarrow"] = None
import indet, pandas
X = pandas.DataFrame({"colour": ["red", "blue", None] * 4})
print(*indet.Classifier("coupled").fit(X, [1, 2, 3] * 4).predict(X[:2]))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "1 2\n"


def test_images_are_read_on_their_own_scale():
    random = np.random.default_rng(0)
    y = random.integers(0, 2, 120)
    images = random.integers(0, 160, (120, 6, 5, 3), np.uint8)
    images[y == 1, :3] += 95
    model = field().fit(images, y, random.uniform(1, 2, 120), groups=np.arange(120) // 2)
    assert model.description_["schema"] == {"kind": "images", "channels": 3, "height": 6, "width": 5}
    assert model.score(images, y) == 1
    assert np.array_equal(model.predict_proba(images / 255), model.predict_proba(images))
    with pytest.raises(ValueError, match="takes images"):
        model.predict(images.reshape(120, -1))


def test_a_convolutional_encoder_learns_and_survives_a_pickle():
    random = np.random.default_rng(0)
    y = random.integers(0, 2, 160)
    images = random.integers(0, 160, (160, 8, 8), np.uint8)
    images[y == 1, ::2] += 95
    model = indet.Classifier("cipnn", encoder="cnn", epochs=10).fit(images[:120], y[:120])
    assert model.score(images[120:], y[120:]) > 0.9
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict_proba(images), model.predict_proba(images))


def test_weights_may_be_values_or_a_column(loans):
    X, y = loans
    weights = np.where(y == "default", 5.0, 1.0)
    weighted = field().fit(X, y, weights).predict_proba(X)
    assert np.array_equal(field().fit(X.assign(w=weights), y, "w").predict_proba(X), weighted)
    assert weighted[:, 0].mean() > field().fit(X, y).predict_proba(X)[:, 0].mean() + 0.05


def test_groups_times_and_validation_rows_decide_what_is_held_out(loans, new_loans):
    X, y = loans

    def findings(**keywords):
        return field().fit(X, y, **keywords).description_["findings"]

    assert findings(groups=[f"shop {row // 10}" for row in range(400)])["relations"][0]["groups"] == 40
    assert findings(time=pd.date_range("2020", periods=400, tz="UTC"))["verdict"]["judged_on"] == "later_rows"
    assert findings(validation=new_loans)["verdict"]["judged_on"] == "validation_rows"


def test_a_leak_is_a_warning_at_the_callers_line(loans):
    X, y = loans
    with pytest.warns(indet.DataWarning, match="gives the label away: 'written_off'") as caught:
        field().fit(X.assign(written_off=y == "default"), y)
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"model": "trees", "latent": 3}, '`latent=` does not apply to `model="trees"`'),
        ({"learning_rate": -1}, "`learning_rate=` must be"),
        ({"learning_rate": np.nan}, "`learning_rate=` cannot be nan"),
        ({"epochs": "many"}, "`epochs=`"),
        ({"recipe": "mine"}, "`recipe=`"),
        ({"model": "forest"}, "forest"),
        ({"ignore": "absent"}, "`ignore=`"),
        ({"id": 9}, "`id=` has the position 9"),
        ({"fine_tune": True}, "`fine_tune=`"),
        ({"n_jobs": 0}, "`n_jobs=`"),
    ],
)
def test_an_error_names_its_keyword(loans, keywords, message):
    with pytest.raises(ValueError, match=message):
        indet.Classifier(**keywords).fit(*loans)


def test_bad_rows_and_files_are_ordinary_errors(loan_model, loans, tmp_path):
    X, y = loans
    bad = X.astype({"income": object})
    bad.loc[3, "income"] = "lots"
    with pytest.raises(ValueError, match="row 4.\\n.*bad_cells="):
        loan_model.predict(bad)
    with pytest.raises(ValueError, match="y has 399 rows"):
        field().fit(pa.table(X).to_reader(), y[1:])
    with pytest.raises(ValueError, match="no label at position 0"):
        field().fit(X, [None, *y[1:]])
    with pytest.raises(FileNotFoundError):
        indet.load(tmp_path / "absent")
    with pytest.raises(ValueError, match="not an indet model"):
        indet.load(__file__)
