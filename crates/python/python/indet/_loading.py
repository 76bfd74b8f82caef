"""Opening a model file as an estimator."""

from os import PathLike

from indet import _indet
from indet._classifier import Classifier
from indet._estimator import LOCAL_KEYWORDS
from indet._fitted import Fitted
from indet._keywords import threads
from indet._regressor import Regressor


def load(
    path: str | PathLike[str], *, n_jobs: int | None = None, device: str = "cpu"
) -> Classifier | Regressor:
    """Opens a model file from `save` or from `indet fit`."""
    fitted = Fitted(_indet.Model.open(path, device, threads(n_jobs)))
    estimator = (
        Regressor(n_jobs=n_jobs)
        if fitted.predicts_amounts
        else Classifier(fitted.model.name, n_jobs=n_jobs, device=device)
    )
    settable = estimator.get_params().keys() - LOCAL_KEYWORDS
    stored = fitted.annotation.get("keywords", {})
    estimator.set_params(**{name: stored[name] for name in settable & stored.keys()})
    estimator._adopt(fitted)
    return estimator
