"""Random number generators and row subsampling."""

import numpy as np

MIN_RESAMPLED_STRATUM_SIZE = 5


def create_independent_rng(seed: int) -> np.random.Generator:
    """Create a generator whose stream is independent of `np.random.default_rng(seed)`.

    Use it to draw one value per row. Synthetic data often comes from `default_rng(seed)`, so the draws of that
    generator would be correlated with the data.
    """
    [rng] = np.random.default_rng(seed).spawn(1)
    return rng


def sample_indices(row_count: int, max_rows: int, random_state: int | None) -> np.ndarray:
    """Return the sorted indices of at most `max_rows` of `row_count` rows, drawn without replacement."""
    if row_count <= max_rows:
        return np.arange(row_count)
    rng = np.random.default_rng(random_state)
    return np.sort(rng.choice(row_count, max_rows, replace=False))


def sample_stratified_indices(y: np.ndarray, max_rows: int, random_state: int | None) -> tuple[np.ndarray, np.ndarray]:
    """Subsample rows by class, so that a rare class keeps its rows.

    Half of the sample is divided equally between the classes, and the rest in proportion to their remaining rows.

    Parameters
    ----------
    y : ndarray of shape (n_samples,)
        The class labels.
    max_rows : int
        The approximate sample size. All rows are returned if there are no more than this.
    random_state : int or None
        The seed.

    Returns
    -------
    indices : ndarray of shape (n_selected,)
        The sorted row indices.
    sample_weight : ndarray of shape (n_selected,)
        Weights with mean 1 that restore the class proportions of `y`.
    """
    if len(y) <= max_rows:
        return np.arange(len(y)), np.ones(len(y))
    _, class_codes, class_counts = np.unique(y, return_inverse=True, return_counts=True)
    quotas = _compute_class_quotas(class_counts, max_rows)
    rng = np.random.default_rng(random_state)
    indices_by_class = [
        rng.choice(np.flatnonzero(class_codes == code), quota, replace=False) for code, quota in enumerate(quotas)
    ]
    indices = np.sort(np.concatenate(indices_by_class))
    sample_weight = (class_counts / quotas)[class_codes[indices]]
    return indices, sample_weight / sample_weight.mean()


def _compute_class_quotas(class_counts: np.ndarray, max_rows: int) -> np.ndarray:
    """Return the number of rows to draw from each class, of shape (n_classes,)."""
    equal_quota = max(max_rows // (2 * len(class_counts)), 1)
    reserved_counts = np.minimum(class_counts, equal_quota)
    remaining_counts = class_counts - reserved_counts
    remaining_quota = max(max_rows - int(reserved_counts.sum()), 0)
    return reserved_counts + remaining_counts * remaining_quota // max(int(remaining_counts.sum()), 1)


def resample_by_weight(strata: np.ndarray, weights: np.ndarray, random_state: int | None) -> np.ndarray:
    """Return about as many sorted row indices as there are rows, with each row repeated in proportion to its weight.

    The sample is systematic, so a row's count differs from its expectation by less than 1. No stratum is lost.
    """
    rng = np.random.default_rng(random_state)
    samples = []
    for stratum in np.unique(strata):
        indices = rng.permutation(np.flatnonzero(strata == stratum))
        cumulative_weights = weights[indices].cumsum()
        # Rounded up, since a model that stores its training rows is detected by a table of at least their number.
        expected_size = int(np.ceil(cumulative_weights[-1] / weights.mean()))
        sample_size = max(expected_size, min(len(indices), MIN_RESAMPLED_STRATUM_SIZE))
        offsets = (np.arange(sample_size) + rng.random()) / sample_size * cumulative_weights[-1]
        samples.append(indices[cumulative_weights[:-1].searchsorted(offsets)])
    return np.sort(np.concatenate(samples))
