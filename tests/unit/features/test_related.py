import numpy as np

from foldwise.features.related import find_related_dimensions


def test_each_feature_is_related_to_its_noisy_copy():
    rng = np.random.default_rng(0)
    originals = rng.normal(size=(100, 120))
    encoded = np.hstack([originals, -originals + rng.normal(scale=0.3, size=originals.shape)])
    encoded[rng.random(encoded.shape) < 0.1] = np.nan
    related = find_related_dimensions(encoded, np.arange(240), max_count=1)
    assert [related[index].item() for index in range(240)] == [*range(120, 240), *range(120)]


def test_dimensions_of_the_same_feature_are_excluded():
    encoded = np.random.default_rng(0).normal(size=(20, 4))
    related = find_related_dimensions(encoded, np.array([0, 1, 1, 2]), max_count=10)
    assert related[1].tolist() == [0, 3]
