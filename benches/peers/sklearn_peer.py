"""What a scikit-learn user would run in place of the diagonal coupled model, on images as a table."""

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import GaussianNB

from common import array, serve, workload


def main() -> None:
    train, test = (array(name).reshape(-1, 784).astype(np.float64) for name in ("train", "test"))
    labels = array("labels").astype(np.int64)
    if workload() == "fit-coupled":
        folds = StratifiedKFold(3, shuffle=True, random_state=0)
        calibrated = CalibratedClassifierCV(GaussianNB(), method="temperature", cv=folds)
        return serve({"gaussian-nb+temperature": lambda: calibrated.fit(train, labels)})
    model = GaussianNB().fit(train, labels)
    return serve({"gaussian-nb": lambda: model.predict_proba(test)})


if __name__ == "__main__":
    main()
