"""Groups of texts that are nearly the same, such as reposts and edited copies.

Weighted MinHash proposes pairs in linear time, and the cosine of their TF-IDF vectors confirms them.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy.sparse import coo_array, csr_matrix
from scipy.sparse.csgraph import connected_components
from sklearn.feature_extraction.text import TfidfVectorizer

from foldwise.utils.sampling import create_independent_rng
from foldwise.utils.words import split_words

MIN_COSINE = 0.7
BAND_COUNT = 12
HASHES_PER_BAND = 2
# More rows with one text are a template, which later rows will have too.
MAX_GROUP_SIZE = 50
MAX_WORD_COUNT = 200
PAIRS_PER_BATCH = 50_000


def link_similar_texts(texts: Iterable[str]) -> np.ndarray:
    """Return a group code for each of `texts`, from 0. A text without a word is a group of its own."""
    text_codes, distinct_texts = pd.factorize(np.array(list(texts), object))
    if not any(map(split_words, distinct_texts)):
        return np.arange(len(text_codes))
    vectors = TfidfVectorizer(binary=True, analyzer=_sample_words, dtype=np.float32).fit_transform(distinct_texts)
    has_words = np.diff(vectors.indptr) > 0
    links = np.flatnonzero(has_words)[_find_similar_pairs(vectors[has_words])]
    graph = coo_array((np.ones(links.shape[1]), tuple(links)), shape=(len(distinct_texts),) * 2)
    _, codes = connected_components(graph)
    codes = codes[text_codes]
    # The copies of one text within a template remain a group, unless they are a template too.
    codes = np.where(np.bincount(codes)[codes] > MAX_GROUP_SIZE, len(distinct_texts) + text_codes, codes)
    is_single = (np.bincount(codes)[codes] > MAX_GROUP_SIZE) | ~has_words[text_codes]
    codes = np.where(is_single, -1 - np.arange(len(codes)), codes)
    return np.unique_inverse(codes).inverse_indices


def _sample_words(text: str) -> list[str]:
    """Return the words of `text`, or the first and the last ones if it has more than `MAX_WORD_COUNT`."""
    words = split_words(text)
    del words[MAX_WORD_COUNT // 2 : -MAX_WORD_COUNT // 2]
    return words


def _find_similar_pairs(vectors: csr_matrix) -> np.ndarray:
    """Return pairs of rows, of shape (2, n_pairs), whose cosine is at least `MIN_COSINE`."""
    pairs = _propose_pairs(vectors)
    batches = np.array_split(pairs, 1 + pairs.shape[1] // PAIRS_PER_BATCH, axis=1)
    cosines = [np.asarray(vectors[first].multiply(vectors[second]).sum(axis=1)).ravel() for first, second in batches]
    return np.asarray(pairs[:, np.concatenate(cosines) >= MIN_COSINE])


def _propose_pairs(vectors: csr_matrix) -> np.ndarray:
    """Return pairs of rows, of shape (2, n_pairs), for which all hashes of some band select the same words."""
    rng = create_independent_rng(0)
    document_counts = np.bincount(vectors.indices)
    # A word of one text links nothing, and a frequent one proposes too many pairs.
    word_weights = np.where(document_counts > 1, np.log1p(vectors.shape[0] / document_counts) ** 2, 1e-9)
    pairs = []
    for _ in range(BAND_COUNT):
        word_hashes = rng.exponential(size=(HASHES_PER_BAND, len(word_weights))) / word_weights
        signatures = np.minimum.reduceat(word_hashes[:, vectors.indices], vectors.indptr[:-1], axis=1)
        order = np.lexsort(signatures)
        is_same_bucket = (np.diff(signatures[:, order]) == 0).all(axis=0)
        pairs.append(np.stack([order[:-1], order[1:]])[:, is_same_bucket])
    return np.unique(np.hstack(pairs), axis=1)
