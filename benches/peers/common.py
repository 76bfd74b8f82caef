"""What the peers share: the workloads, the data, and the protocol of `cargo xtask compare`.

A peer is started as `PEER WORKLOAD FOLDER`. For each line on standard input it times one round, and
prints a JSON object that maps each of its ways of doing the work to milliseconds.
"""

import json
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

BATCH, DRAWS, GAMMA, STEPS = 64, 2, 0.9, 150


class Network(NamedTuple):
    targets: str
    dims: int
    rows: int
    hidden: tuple[int, int] = (128, 36)


TRAIN = {
    "train-cipnn": Network("labels", 3, 3000),
    "train-cipnn-100d": Network("labels", 100, 500),
    "train-cipnn-1000d": Network("labels", 1000, 500),
    "train-cipae": Network("pixels", 2, 3000, (360, 256)),
    "train-softmax": Network("softmax", 5, 1),
}
# The encoder is trained for an epoch first; then the 10,000 test images are classified.
PREDICT = {
    "predict-3k": Network("labels", 3, 3000),
    "predict-60k": Network("labels", 3, 60000),
    "predict-60k-32d": Network("labels", 32, 60000),
}

Work = Callable[[], object]


def workload() -> str:
    return sys.argv[1]


def array(name: str) -> NDArray[np.uint8]:
    return np.fromfile(Path(sys.argv[2]) / name, np.uint8)


def images(name: str) -> NDArray[np.float32]:
    return (array(name).reshape(-1, 784) / 255).astype(np.float32)


def serve(ways: Mapping[str, Work], units: int = 1) -> None:
    """Times each way once a request. One call of a way does `units` units of work."""
    for _ in sys.stdin:
        times = {}
        for name, work in ways.items():
            start = time.perf_counter()
            work()
            times[name] = 1e3 * (time.perf_counter() - start) / units
        print(json.dumps(times), flush=True)
