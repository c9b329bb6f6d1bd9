import copy
import dataclasses
import inspect
import typing

from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression

from foldwise.pipeline.fingerprint import compute_fingerprint


def make_scaler(factor):
    @dataclasses.dataclass
    class Scaler(BaseEstimator):
        offset: float = 0.0

        def transform(self, X):
            return factor * X + self.offset

    return Scaler()


def test_digest_depends_on_the_parameters():
    assert compute_fingerprint(LogisticRegression(C=1)).digest != compute_fingerprint(LogisticRegression(C=2)).digest


def test_digest_depends_on_the_values_that_the_code_uses():
    assert compute_fingerprint(make_scaler(2)).digest != compute_fingerprint(make_scaler(3)).digest


def test_digest_is_equal_for_a_class_that_is_defined_again():
    assert compute_fingerprint(make_scaler(2)).digest == compute_fingerprint(make_scaler(2)).digest


def test_digest_is_unchanged_by_introspection_of_the_class():
    scaler = make_scaler(2)
    expected = compute_fingerprint(scaler).digest
    copy.deepcopy(scaler)
    typing.get_type_hints(type(scaler))
    inspect.getdoc(type(scaler))
    assert compute_fingerprint(scaler).digest == expected
