"""The scikit-learn estimator."""

import json
from collections.abc import Sequence
from os import PathLike
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from indet import _indet, _labels, _training
from indet._fitted import Fitted
from indet._keywords import given, listed, threads, to_json
from indet._messages import Progress, of_findings, warn
from indet._questions import Questions

Columns = str | int | Sequence[str | int] | None

LIST_KEYWORDS = ("hidden", "gamma", "split", "missing", *_training.COLUMN_KEYWORDS)
# These belong to a machine or a run, so a model file does not store them.
LOCAL_KEYWORDS = ("weights", "device", "n_jobs", "verbose", "random_state")


class Classifier(Questions, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier whose probabilities can be trusted and traced.

    X may be an array of rows or of images, or a pandas, Polars or Arrow table, with text, categories and
    missing values as they are. The keywords are the options of `indet fit`, whose `--help` describes each.
    Those that are None take the value that suits the model and the data.

    Parameters
    ----------
    model : "auto", "cipnn", "cipae", "ipnn", "coupled", "trees", "text" or "softmax"
    recipe : "default", or "paper" for the paper's own settings
    seed, random_state : two names for the seed of every random choice, which is 0 if neither is given
    id, ignore, numeric, categorical, text : columns, by name or by position from 0
    encoder : "mlp", "cnn" or "resnet50", for images
    n_jobs : the number of threads, by default one a core; results do not depend on it
    verbose : whether to show progress; by default a long fit does, in a terminal or a notebook

    Attributes
    ----------
    classes_ : the labels, sorted, in the type that they had
    n_features_in_, feature_names_in_ : the columns of X, including any that the model left out
    novelty_threshold_ : the novelty above which a row is novel, or None
    description_ : the model's settings, columns, held-out estimates and findings
    """

    def __init__(
        self,
        model: str | None = None,
        *,
        recipe: str = "default",
        seed: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        false_alarms: float | None = None,
        independent_rows: bool = False,
        id: Columns = None,
        ignore: Columns = None,
        numeric: Columns = None,
        categorical: Columns = None,
        text: Columns = None,
        missing: str | Sequence[str] | None = None,
        bad_cells: str = "error",
        decimal: str | None = None,
        date_order: str | None = None,
        epochs: int | None = None,
        batch: int | None = None,
        learning_rate: float | None = None,
        weight_decay: float | None = None,
        input_dropout: float | None = None,
        input_noise: float | None = None,
        hidden: int | Sequence[int] | None = None,
        latent: int | None = None,
        memory: int | None = None,
        keep: int | None = None,
        gamma: float | Sequence[float] | None = None,
        beta: float | None = None,
        anchor: float | None = None,
        epsilon: float | None = None,
        split: int | Sequence[int] | None = None,
        window: int | None = None,
        independence: float | None = None,
        covariance: str | None = None,
        kappa: float | None = None,
        risk: float | None = None,
        encoder: str = "mlp",
        fine_tune: bool = False,
        weights: str | PathLike[str] | None = None,
        image_size: int | None = None,
        thumbnails: bool = False,
        device: str = "cpu",
        n_jobs: int | None = None,
        verbose: bool | None = None,
    ) -> None:
        self.model = model
        self.recipe = recipe
        self.seed = seed
        self.random_state = random_state
        self.false_alarms = false_alarms
        self.independent_rows = independent_rows
        self.id = id
        self.ignore = ignore
        self.numeric = numeric
        self.categorical = categorical
        self.text = text
        self.missing = missing
        self.bad_cells = bad_cells
        self.decimal = decimal
        self.date_order = date_order
        self.epochs = epochs
        self.batch = batch
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.input_dropout = input_dropout
        self.input_noise = input_noise
        self.hidden = hidden
        self.latent = latent
        self.memory = memory
        self.keep = keep
        self.gamma = gamma
        self.beta = beta
        self.anchor = anchor
        self.epsilon = epsilon
        self.split = split
        self.window = window
        self.independence = independence
        self.covariance = covariance
        self.kappa = kappa
        self.risk = risk
        self.encoder = encoder
        self.fine_tune = fine_tune
        self.weights = weights
        self.image_size = image_size
        self.thumbnails = thumbnails
        self.device = device
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        time: Any = None,
        validation: tuple[Any, ...] | None = None,
    ) -> Self:
        """Fits the model. What it finds in the data comes as a `DataWarning`.

        `sample_weight`, `groups` and `time` are each one value a row, or the name of a column of X. Rows of
        one group are held out together, and with `time` the model is judged on the latest rows. `validation`
        is `(X, y)` or `(X, y, sample_weight)`, to tune and judge on instead.
        """
        params = self._listed_params()
        training = _indet.Training(given(params), threads(self.n_jobs))
        if y is None and training.needs_labels:
            raise ValueError("Classifier requires y to be passed, but the target y is None")
        rows = _training.read(params, threads(self.n_jobs), X, y, sample_weight, groups, time)
        if validation is not None:
            rows.validation = _training.read_validation(params, threads(self.n_jobs), validation, rows)

        classes = rows.classes()
        annotation: dict[str, Any] = {
            "classes": None if classes is None else _labels.stored(classes),
            "keywords": {name: value for name, value in params.items() if name not in LOCAL_KEYWORDS},
        }
        if rows.has_names:
            annotation["columns"] = rows.names
        with Progress(self.verbose) as progress:
            model = training.fit(rows, to_json({"python": annotation}), progress)
        self._adopt(Fitted(model))
        warn(of_findings(self.description_["findings"], rows.data.rows))
        return self

    def audit(self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None) -> dict[str, Any]:
        """Ranks the rows by how likely their labels are to be wrong, in cross-validation. It neither needs
        nor changes a fitted model.

        The columns are `row` (from 0), `label`, `suggested`, `p_label`, `p_suggested` and `likely_wrong`.
        """
        params = self._listed_params()
        training = _indet.Training(given(params), threads(self.n_jobs))
        rows = _training.read(params, threads(self.n_jobs), X, y, sample_weight, groups, None)
        classes = rows.classes()
        if classes is None:
            raise ValueError("an audit needs y")
        with Progress(self.verbose) as progress:
            audit = json.loads(training.audit(rows, progress))
        warn(of_findings(audit["findings"], rows.data.rows))
        if audit["likely_wrong"] is None:
            warn(["The predictions are no better than the class frequencies, so the order means little."])
        found = {key: np.array([row[key] for row in audit["rows"]]) for key in audit["rows"][0]}
        return found | {
            "row": np.array(rows.data.records())[found["row"]],
            "label": classes[found["label"]],
            "suggested": classes[found["suggested"]],
            "likely_wrong": np.arange(rows.data.rows) < (audit["likely_wrong"] or 0),
        }

    def _listed_params(self) -> dict[str, Any]:
        """The keywords, with one seed, and with lists where one item may stand for a list."""
        params: dict[str, Any] = self.get_params()
        state = params.pop("random_state")
        if state is not None and self.seed is not None:
            raise ValueError("`seed=` and `random_state=` are the same setting; give one")
        if state is not None:
            params["seed"] = state.randint(2**31 - 1) if isinstance(state, np.random.RandomState) else state
        return params | {name: listed(params[name]) for name in LIST_KEYWORDS}

    def _adopt(self, fitted: Fitted) -> None:
        self._fitted = fitted
        self.classes_ = fitted.classes[fitted.order]
        self.description_ = fitted.description
        self.novelty_threshold_: float | None = fitted.description["novelty_threshold"]
        self.n_features_in_ = fitted.width
        if fitted.has_names:
            self.feature_names_in_ = np.array(fitted.names, object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        tags.input_tags.three_d_array = True
        return tags


def load(path: str | PathLike[str], *, n_jobs: int | None = None, device: str = "cpu") -> Classifier:
    """Opens a model file from `Classifier.save` or from `indet fit`."""
    fitted = Fitted(_indet.Model.open(path, device, threads(n_jobs)))
    classifier = Classifier(fitted.model.name, n_jobs=n_jobs, device=device)
    settable = classifier.get_params().keys() - LOCAL_KEYWORDS
    stored = fitted.annotation.get("keywords", {})
    classifier.set_params(**{name: stored[name] for name in settable & stored.keys()})
    classifier._adopt(fitted)
    return classifier
