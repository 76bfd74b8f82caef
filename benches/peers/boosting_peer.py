#!/usr/bin/env python3
"""What a practitioner would fit to a mixed table: the quality and speed to beat.

Prints one JSON object a model: its loss on the test rows (log loss, or root mean squared error for
amounts) and the seconds to fit and to predict, without reading the files.

    boosting_peer.py train.csv test.csv [--amounts]    # CatBoost's defaults; five early-stopped LightGBMs
    boosting_peer.py train.csv test.csv --text review  # TF-IDF and logistic regression on that column
"""

import argparse
import json
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import catboost
import lightgbm
import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegressionCV
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.pipeline import make_pipeline

Predict = Callable[[pd.DataFrame], np.ndarray]


def fit_catboost(x: pd.DataFrame, y: np.ndarray, amounts: bool) -> Predict:
    kind = catboost.CatBoostRegressor if amounts else catboost.CatBoostClassifier
    categories = list(x.select_dtypes("category"))
    model = kind(cat_features=categories, verbose=0, allow_writing_files=False).fit(x, y)
    predict: Predict = model.predict if amounts else model.predict_proba
    return predict


def fit_lightgbms(x: pd.DataFrame, y: np.ndarray, amounts: bool) -> list[Any]:
    kind = lightgbm.LGBMRegressor if amounts else lightgbm.LGBMClassifier
    folds = (KFold if amounts else StratifiedKFold)(5, shuffle=True, random_state=0)
    models = []
    for train, held_out in folds.split(x, y):
        model = kind(
            n_estimators=2000,
            learning_rate=0.05,
            colsample_bytree=0.7,
            subsample=0.8,
            subsample_freq=1,
            verbose=-1,
        )
        stop = lightgbm.early_stopping(50, verbose=False)
        models.append(
            model.fit(x.iloc[train], y[train], eval_set=[(x.iloc[held_out], y[held_out])], callbacks=[stop])
        )
    return models


def fit_lightgbm(x: pd.DataFrame, y: np.ndarray, amounts: bool) -> Predict:
    models = fit_lightgbms(x, y, amounts)
    return lambda rows: np.mean(
        [model.predict(rows) if amounts else model.predict_proba(rows) for model in models], axis=0
    )


def fit_tfidf(x: pd.DataFrame, y: np.ndarray, _amounts: bool, column: str) -> Predict:
    words = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True)
    model = make_pipeline(
        words, LogisticRegressionCV(Cs=[1, 3, 10, 30], cv=3, scoring="neg_log_loss", max_iter=300)
    )
    model.fit(x[column].astype(str), y)
    return lambda rows: model.predict_proba(rows[column].astype(str))


def read_tables(train: Path, test: Path, amounts: bool) -> tuple[pd.DataFrame, np.ndarray, int]:
    """The features and the labels of both files, and the number of training rows."""
    training = pd.read_csv(train, low_memory=False)
    x = pd.concat([training, pd.read_csv(test, low_memory=False)], ignore_index=True)
    y = x.pop("label").to_numpy(float) if amounts else pd.factorize(x.pop("label"), sort=True)[0]
    for column in x.select_dtypes(exclude="number"):
        x[column] = x[column].astype(object).fillna("NA").astype(str).astype("category")
    return x, y, len(training)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("train")
    parser.add_argument("test")
    parser.add_argument("--amounts", action="store_true")
    parser.add_argument("--text")
    args = parser.parse_args()
    warnings.simplefilter("ignore")

    x, y, cut = read_tables(args.train, args.test, args.amounts)
    if args.text:
        models = {"tf-idf": partial(fit_tfidf, column=args.text)}
    else:
        models = {"catboost": partial(fit_catboost), "lightgbm": partial(fit_lightgbm)}
        x.columns = [f"c{place}" for place in range(x.shape[1])]  # LightGBM refuses some characters in names.

    for name, fit in models.items():
        start = time.perf_counter()
        predict = fit(x.iloc[:cut], y[:cut], args.amounts)
        fitted = time.perf_counter()
        predicted = predict(x.iloc[cut:])
        done = time.perf_counter()
        if args.amounts:
            loss = np.sqrt(np.mean((predicted - y[cut:]) ** 2))
        else:
            loss = -np.log(np.maximum(predicted[np.arange(len(predicted)), y[cut:]], 1e-15)).mean()
        print(
            json.dumps(
                {"model": name, "loss": float(loss), "fit_s": fitted - start, "predict_s": done - fitted}
            ),
            flush=True,
        )


if __name__ == "__main__":
    main()
