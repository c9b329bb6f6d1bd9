"""TF-IDF vectors of the word and character n-grams of texts."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import repeat
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer

from foldwise.data.anonymity import MIN_ENTITY_COUNT
from foldwise.utils.words import is_unspaced, split_tokens, split_word_ngrams

CHARACTER_NGRAM_RANGE = (3, 4)
CHARACTER_NGRAM_WEIGHT = 0.25  # relative to a word n-gram, since a word has about 10 character n-grams
MAX_WORD_LENGTH = 30  # of the prefix that yields character n-grams
WORD_VOCABULARY_FRACTION = 0.7
CACHED_WORD_COUNT = 2**14

Analyzer = Callable[[str], Sequence[str]]

_analyze_characters = CountVectorizer(analyzer="char_wb", ngram_range=CHARACTER_NGRAM_RANGE).build_analyzer()


def _split_spaced_words(text: str) -> list[str]:
    return [token for token in split_tokens(text) if len(token) > 1 and not is_unspaced(token)]


@lru_cache(maxsize=CACHED_WORD_COUNT)
def _split_character_ngrams(word: str) -> tuple[str, ...]:
    return tuple(_analyze_characters(word[:MAX_WORD_LENGTH]))


def _count_codes(codes: np.ndarray, lengths: Sequence[int], code_count: int) -> sparse.csr_array:
    """Count `codes`, of which consecutive documents have `lengths`, by document. The code -1 is ignored.

    The result has sorted indices, so the order of summation within a row does not depend on the other rows.
    """
    is_known = codes >= 0
    rows = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)[is_known]
    coordinates = (rows, codes[is_known].astype(np.int32))
    return sparse.csr_array((np.ones(len(rows), np.float32), coordinates), shape=(len(lengths), code_count))


def count_terms(
    documents: Iterable[str], split: Analyzer, *, sort: bool = False
) -> tuple[sparse.csr_array, np.ndarray]:
    """Return the counts, of shape (n_documents, n_terms), and the terms that `split` finds in `documents`.

    With `sort`, the terms are in lexical order, and otherwise in order of first occurrence.
    """
    term_lists = list(map(split, documents))
    codes, terms = pd.factorize(np.array([*term_list for term_list in term_lists], object), sort=sort)
    return _count_codes(codes, list(map(len, term_lists)), len(terms)), terms


def _dampen_counts(counts: sparse.csr_array) -> sparse.csr_array:
    """Return `1 + log(count)` for each nonzero count, as `sublinear_tf` of scikit-learn does."""
    return sparse.csr_array((1 + np.log(counts.data), counts.indices, counts.indptr), shape=counts.shape)


def _prepend_identity(matrix: sparse.csr_array, size: int) -> sparse.csr_array:
    """Return the block diagonal array of an identity of `size` rows and `matrix`, faster than `sparse.block_diag`."""
    diagonal = np.arange(size, dtype=np.int32)
    data = np.concatenate([np.ones(size, np.float32), matrix.data])
    indices = np.concatenate([diagonal, matrix.indices + size])
    row_starts = np.concatenate([diagonal, matrix.indptr + size])
    return sparse.csr_array((data, indices, row_starts), shape=(size + matrix.shape[0], size + matrix.shape[1]))


@dataclass(frozen=True)
class TfidfMatrix:
    """A matrix of shape (n_texts, n_ngrams), as the product of two sparse factors.

    A word has the same character n-grams in every text, so the factors have far fewer entries than their product.

    Attributes
    ----------
    text_terms : sparse array of shape (n_texts, n_terms)
        The weight of each term in each text.
    term_ngrams : sparse array of shape (n_terms, n_ngrams)
        The weight of each n-gram in each term.
    """

    text_terms: sparse.csr_array
    term_ngrams: sparse.csr_array

    def multiply_coefficients(self, coefficients: np.ndarray) -> np.ndarray:
        """Return the product with `coefficients` of shape (n_ngrams, n_outputs)."""
        return np.asarray(self.text_terms @ (self.term_ngrams @ coefficients))

    def select_rows(self, indices: np.ndarray) -> TfidfMatrix:
        """Return the matrix of the texts at `indices`."""
        return TfidfMatrix(self.text_terms[indices], self.term_ngrams)


@dataclass(frozen=True)
class NgramVocabulary:
    """The n-grams of one kind that at least `MIN_ENTITY_COUNT` entities have.

    Attributes
    ----------
    indices : dict of str to int
        The index of each n-gram, in lexical order.
    idf : ndarray of shape (n_ngrams,)
        Their inverse document frequencies, with entities as documents.
    """

    indices: dict[str, int]
    idf: np.ndarray

    @classmethod
    def from_counts(cls, entity_counts: sparse.csr_array, ngrams: np.ndarray, max_size: int) -> Self:
        """Select the `max_size` most frequent `ngrams` by `entity_counts`, of shape (n_entities, n_ngrams)."""
        frequencies = np.bincount(entity_counts.indices, minlength=len(ngrams))
        selected = np.argsort(-frequencies, kind="stable")[: min(max_size, np.sum(frequencies >= MIN_ENTITY_COUNT))]
        if not len(selected):
            return cls({}, np.zeros(0, np.float32))
        selected = selected[np.argsort(ngrams[selected])]
        idf = TfidfTransformer().fit(entity_counts[:, selected]).idf_
        return cls({ngram: index for index, ngram in enumerate(ngrams[selected])}, idf)

    def transform(self, documents: Iterable[str], split: Analyzer) -> sparse.csr_array:
        """Return the unnormalized TF-IDF vectors of the n-grams that `split` finds in `documents`."""
        codes = [np.zeros(0, np.int32)]
        codes += [np.fromiter(map(self.indices.get, split(document), repeat(-1)), np.int32) for document in documents]
        vectors = _dampen_counts(_count_codes(np.concatenate(codes), list(map(len, codes[1:])), len(self.idf)))
        vectors.data *= self.idf[vectors.indices]
        return vectors


class NgramVectorizer:
    """Convert texts to TF-IDF vectors of word unigrams and bigrams, and of character n-grams within words.

    Parameters
    ----------
    texts : sequence of str
        The texts from which the vocabulary is selected.
    entities : ndarray of shape (n_texts,)
        The entity code of each text.
    max_size : int
        Maximum number of n-grams.
    """

    def __init__(self, texts: Collection[str], entities: np.ndarray, max_size: int) -> None:
        entity_codes = np.unique_inverse(entities).inverse_indices
        entity_texts = sparse.csr_array((np.ones(len(texts), np.float32), (entity_codes, np.arange(len(texts)))))
        max_word_count = int(WORD_VOCABULARY_FRACTION * max_size)

        counts, ngrams = count_terms(texts, split_word_ngrams)
        self.words = NgramVocabulary.from_counts(entity_texts @ counts, ngrams, max_word_count)

        word_counts, words = count_terms(texts, _split_spaced_words)
        counts, ngrams = count_terms(words, _split_character_ngrams)
        self.characters = NgramVocabulary.from_counts(
            entity_texts @ word_counts @ counts, ngrams, max_size - max_word_count
        )

    def __len__(self) -> int:
        """Return the number of stored n-grams."""
        return len(self.words.idf) + len(self.characters.idf)

    def transform(self, texts: Collection[str]) -> TfidfMatrix:
        """Return the vectors of `texts`, each of about unit length, or zero without a known n-gram."""
        word_vectors = self.words.transform(texts, split_word_ngrams)
        word_counts, words = count_terms(texts, _split_spaced_words, sort=True)
        character_vectors = self.characters.transform(words, _split_character_ngrams) * np.float32(
            CHARACTER_NGRAM_WEIGHT
        )
        text_terms = sparse.hstack([word_vectors, _dampen_counts(word_counts)], format="csr")
        term_ngrams = _prepend_identity(character_vectors, word_vectors.shape[1])

        # This is the Euclidean norm if the words of a text have no character n-gram in common.
        norms = np.sqrt(text_terms.power(2) @ term_ngrams.power(2).sum(axis=1))
        text_terms.data /= np.repeat(norms.clip(1), np.diff(text_terms.indptr))
        return TfidfMatrix(text_terms, term_ngrams)
