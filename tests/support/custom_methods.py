"""Custom methods, as a user would write them. Tests copy this file into a project."""

import errno
import os
import signal
import time
from pathlib import Path

import numpy as np
from sklearn.naive_bayes import GaussianNB


class FaultyClassifier(GaussianNB):
    """Injects the fault that `fault_file` names, if that file exists."""

    def __init__(self, fault_file="fault"):
        super().__init__()
        self.fault_file = fault_file

    def fit(self, X, y, sample_weight=None):
        fault_path = Path(self.fault_file)
        match fault_path.read_text() if fault_path.exists() else None:
            case "hang":
                Path("hanging").touch()
                time.sleep(600)
            case "crash":
                os.kill(os.getpid(), signal.SIGKILL)
            case "memory":
                raise MemoryError
            case "disk":
                raise OSError(errno.ENOSPC, "No space left")
            case "value_error":
                raise ValueError("injected fault")
            case "shifted_labels":
                y = np.roll(y, 1)
        return super().fit(X, y, sample_weight)


class LateFailingClassifier(GaussianNB):
    """Fails on a training set with an odd number of rows."""

    def fit(self, X, y):
        if len(y) % 2:
            raise ValueError("odd row count")
        return super().fit(X, y)


class CountingClassifier(GaussianNB):
    """Appends one character to the file `fit_calls` or `predict_calls` for each call."""

    def fit(self, X, y, sample_weight=None):
        record_call("fit_calls")
        return super().fit(X, y, sample_weight)

    def predict_proba(self, X):
        record_call("predict_calls")
        return super().predict_proba(X)


def record_call(file_name):
    with Path(file_name).open("a") as stream:
        stream.write("|")


class ZeroImputer:
    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return np.nan_to_num(X)


class AlternateRowSampler:
    def fit_resample(self, X, y):
        return X[::2], y[::2]
