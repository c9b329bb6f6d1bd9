"""Detecting that a batch contains rows on which the model was trained."""

import hashlib
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from foldwise.data.schema.dtypes import convert_dates_to_days
from foldwise.inspection.drift import ALPHA, Proportions
from foldwise.utils.arrays import canonicalize_floats
from foldwise.utils.text import normalize_category

BITS_PER_ROW = 8
# A match is then at most twice as likely for a training row as for another row, and so is a mismatch for the other.
FLIP_PROBABILITY = 1 / 3
COINCIDENCE_TOLERANCE = 0.05  # in Cohen's h


@dataclass(frozen=True, kw_only=True)
class FilterMatches:
    """The result of looking up a batch in a `TrainingRowFilter`.

    Attributes
    ----------
    hashes, is_match : ndarray of shape (n_samples,)
        Each row's hash, and whether it matches the filter.
    chance_rate, training_match_rate : float
        The proportions of other rows and of training rows that match.
    coincidence_rate, max_coincidence_rate : float
        The proportion of new rows that equal a training row, and its upper bound.
    """

    hashes: np.ndarray
    is_match: np.ndarray
    chance_rate: float
    training_match_rate: float
    coincidence_rate: float
    max_coincidence_rate: float

    def take(self, indices: np.ndarray) -> Self:
        """Select rows by integer indices or a boolean mask."""
        return replace(self, hashes=self.hashes[indices], is_match=self.is_match[indices])

    def estimate_overlap(self) -> float:
        """Return the fraction of the distinct rows that are training rows, or 0 if it is not significant."""
        matches = self.is_match[np.unique_all(self.hashes).indices]
        rate_increase = self.training_match_rate - self.chance_rate
        max_expected_rate = self.chance_rate + self.max_coincidence_rate * rate_increase
        p_value = bdtrc(matches.sum() - 1, len(matches), max_expected_rate)
        if rate_increase <= 0 or self.max_coincidence_rate == 1 or p_value >= ALPHA / 2:
            return 0.0
        expected_rate = self.chance_rate + self.coincidence_rate * rate_increase
        return float(min((matches.mean() - expected_rate) / (self.training_match_rate - expected_rate), 1))


@dataclass
class TrainingRowFilter:
    """A Bloom filter of the training rows' features, with one hash function and a third of its bits flipped.

    This is randomized response: it says little about one row, while the match rate of a batch gives its overlap.

    Attributes
    ----------
    column_names : list of str
        The features that are hashed.
    bits : ndarray of uint8
        The packed bits of the filter.
    training_match_rate : float
        The proportion of the distinct training rows that match.
    coincidence_rate : Proportions
        The proportion of new rows that equal a training row because the features have few distinct values.
    """

    column_names: list[str]
    bits: np.ndarray
    training_match_rate: float
    coincidence_rate: Proportions

    @classmethod
    def from_features(cls, features: pd.DataFrame, groups: np.ndarray | None = None) -> Self:
        """Create the filter of the training rows. Equal rows within one of `groups` do not count as coincidences."""
        hashes = hash_rows(features)
        is_set = np.zeros(BITS_PER_ROW * len(features), bool)
        is_set[hashes % len(is_set)] = True
        # Seeded by all rows, so that the filter is reproducible but the noise cannot be recomputed from the model.
        rng = np.random.default_rng(int.from_bytes(hashlib.sha256(hashes.tobytes()).digest()))
        is_set ^= rng.random(len(is_set)) < FLIP_PROBABILITY

        rows = pd.DataFrame({"hash": hashes, "group": np.arange(len(hashes)) if groups is None else groups})
        coincidence_rate = rows.drop_duplicates().duplicated("hash", keep=False).mean()
        return cls(
            column_names=list(features),
            bits=np.packbits(is_set),
            training_match_rate=float(is_set[np.unique(hashes) % len(is_set)].mean()),
            coincidence_rate=Proportions(["equal a training row"], np.array([coincidence_rate]), len(features)),
        )

    def match_rows(self, features: pd.DataFrame) -> FilterMatches:
        """Look up each row of `features` in the filter."""
        is_set = np.unpackbits(self.bits).astype(bool)
        hashes = hash_rows(features[self.column_names])
        [max_coincidence_rate] = self.coincidence_rate.compute_bounds(COINCIDENCE_TOLERANCE)[1]
        return FilterMatches(
            hashes=hashes,
            is_match=is_set[hashes % len(is_set)],
            chance_rate=float(is_set.mean()),
            training_match_rate=self.training_match_rate,
            coincidence_rate=float(self.coincidence_rate.values[0]),
            max_coincidence_rate=float(max_coincidence_rate),
        )

    def estimate_overlap(self, features: pd.DataFrame) -> float:
        """Return the fraction of the distinct rows of `features` that are training rows, or 0 if not significant."""
        return self.match_rows(features).estimate_overlap()


def hash_rows(features: pd.DataFrame) -> np.ndarray:
    """Hash each row. Numbers are rounded to single precision, since file formats differ in the last digits."""
    features = convert_dates_to_days(features)
    hashes = np.zeros(len(features), np.uint64)
    for _, values in features.items():
        if values.dtype == float:
            mantissas, exponents = np.frexp(values.to_numpy())
            rounded = np.ldexp(mantissas.astype(np.float32).astype(float), exponents)
            value_hashes = pd.util.hash_array(canonicalize_floats(rounded))
        else:
            # A saved model parses a category that it does not name to its normalized text.
            codes, categories = pd.factorize(values)
            keys = [normalize_category(str(category)) for category in categories.tolist()]
            value_hashes = pd.util.hash_array(np.array([*keys, ""], dtype=object))[codes]
        hashes = pd.util.hash_array(hashes + np.uint64(1)) + value_hashes
    return np.asarray(pd.util.hash_array(hashes))
