"""The criteria that a rule without exceptions must meet.

The *support* of a rule is the number of independent observations that could have contradicted it. Its *evidence* is
the negative logarithm of the probability that none does if the imputed column is independent of the others.
"""

import math

import numpy as np

# The bound on the probability that one type of search finds a rule among independent columns.
SIGNIFICANCE_LEVEL = 0.002
# A strong but probabilistic association with no exception in n observations fails on about 1 / n of new rows.
SAFE_SUPPORT = 400
# Less support is accepted if the rule has a structure or an evidence that such associations rarely have.
MIN_SUPPORT = 50
MODERATE_SUPPORT = 200
MODERATE_EVIDENCE = 30
STRONG_EVIDENCE = 120
# The number of candidates of one type that are verified on all rows.
MAX_CANDIDATE_COUNT = 1000


def is_significant(evidence: float, candidate_count: float) -> bool:
    """Return whether `evidence` is significant after Bonferroni's correction for `candidate_count` tests."""
    return evidence >= math.log(candidate_count / SIGNIFICANCE_LEVEL)


def is_reliable(support: int, evidence: float, candidate_count: float, *, is_complete: bool = False) -> bool:
    """Return whether a rule is significant, and has enough support to be applied to new rows.

    `is_complete` marks a rule that explains every occurrence of the values that it implies.
    """
    is_supported = (
        support >= SAFE_SUPPORT
        or (support >= MODERATE_SUPPORT and evidence >= MODERATE_EVIDENCE)
        or (support >= MIN_SUPPORT and (is_complete or evidence >= STRONG_EVIDENCE))
    )
    return is_supported and is_significant(evidence, candidate_count)


def compute_surprisals(codes: np.ndarray) -> np.ndarray:
    """Return the negative logarithm of the relative frequency of each element of the non-negative `codes`."""
    return np.asarray(-np.log(np.bincount(codes)[codes] / len(codes)))
