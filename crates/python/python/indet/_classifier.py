"""The scikit-learn classifier."""

from collections.abc import Sequence
from os import PathLike
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin

from indet._class_questions import ClassQuestions
from indet._estimator import Columns, Estimator
from indet._fitted import Fitted
from indet._messages import warn


class Classifier(ClassQuestions, ClassifierMixin, Estimator):  # type: ignore[misc]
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

    _task = "classes"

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

    def audit(self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None) -> dict[str, Any]:
        """Ranks the rows by how likely their labels are to be wrong, in cross-validation. It neither needs
        nor changes a fitted model.

        The columns are `row` (from 0), `label`, `suggested`, `p_label`, `p_suggested` and `likely_wrong`.
        """
        rows, audit, found = self._audit(X, y, sample_weight, groups)
        classes = rows.classes()
        if audit["likely_wrong"] is None:
            warn(["The predictions are no better than the class frequencies, so the order means little."])
        return found | {
            "label": classes[found["label"]],
            "suggested": classes[found["suggested"]],
            "likely_wrong": np.arange(rows.data.rows) < (audit["likely_wrong"] or 0),
        }

    def _adopt(self, fitted: Fitted) -> None:
        super()._adopt(fitted)
        self.classes_ = fitted.classes[fitted.order]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags
