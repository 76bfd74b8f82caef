from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from indet._indet import Data, Model, Training

_Doubles = NDArray[np.float64]

DECISIVENESS: float
PROBABILITY_ACCURACY: float
ROBUSTNESS: float

def elementwise(name: str, x: _Doubles, y: _Doubles, kappa: _Doubles, threads: int) -> _Doubles: ...
def reduce(name: str, x: _Doubles, y: _Doubles, kappa: _Doubles, threads: int) -> _Doubles: ...
def coupled_probabilities(probabilities: _Doubles, kappa: _Doubles, threads: int) -> _Doubles: ...
def risk_profile(
    probabilities: _Doubles,
    are_logs: bool,
    truth: Sequence[int],
    weights: Sequence[float] | None,
    kappas: Sequence[float],
    threads: int,
) -> tuple[list[float], int]: ...
def fit_fusion(
    models: Sequence[_Doubles],
    are_logs: bool,
    truth: Sequence[int] | None,
    kappa: float | None,
    prior: Sequence[float] | None,
    threads: int,
) -> tuple[float, list[float]]: ...
def fuse(
    models: Sequence[_Doubles], are_logs: bool, kappa: float, prior: Sequence[float], threads: int
) -> _Doubles: ...
def prediction_columns(model: Model, data: Data | None, rule_json: str) -> bytes: ...
def sampling_rates(class_rows: Sequence[int], sample_rows: int) -> list[float]: ...
def check_mergeable(training: Training) -> None: ...

class Total:
    def add_rows(self, draft: Model, data: Data) -> None: ...
    def add_json(self, json: str) -> None: ...
    def json(self) -> str: ...
    def fit(
        self, training: Training, draft: Model, sample: Data, independent_rows: bool, threads: int
    ) -> Model: ...
