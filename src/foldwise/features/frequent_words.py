"""Indicators of the most frequent words of short texts, such as names and titles.

In those a frequent word acts as a category, whose effect may depend on other columns. The most frequent words of
sentences are function words.
"""

from collections import defaultdict

import numpy as np
import pandas as pd

from foldwise.data.anonymity import MIN_ENTITY_COUNT
from foldwise.utils.sampling import sample_indices
from foldwise.utils.words import split_words, truncate_text

MAX_MEAN_WORD_COUNT = 6
MAX_WORD_COUNT = 8
MAX_SAMPLE_SIZE = 2_000
# A word in a larger fraction of the entities is a constant part.
MAX_WORD_FREQUENCY = 0.9


def find_frequent_words(values: pd.Series, entities: np.ndarray) -> list[str]:
    """Return the words of `values` that the most `entities` have, or none if the texts are not short."""
    rows = np.flatnonzero(values.notna())
    rows = rows[sample_indices(len(rows), MAX_SAMPLE_SIZE, 0)]
    word_lists = list(map(_split_text, values.iloc[rows].tolist()))
    if sum(map(len, word_lists)) > MAX_MEAN_WORD_COUNT * len(rows):
        return []
    entities_by_word = defaultdict(set)
    for words, entity in zip(word_lists, entities[rows].tolist(), strict=True):
        for word in words:
            entities_by_word[word].add(entity)
    max_count = MAX_WORD_FREQUENCY * len(np.unique(entities[rows]))
    counts = {word: len(word_entities) for word, word_entities in entities_by_word.items()}
    eligible_words = [word for word, count in counts.items() if MIN_ENTITY_COUNT <= count <= max_count]
    return sorted(eligible_words, key=lambda word: (-counts[word], word))[:MAX_WORD_COUNT]


def encode_words(values: pd.Series, words: list[str]) -> np.ndarray:
    """Return whether each of `values` has each of `words`, of shape (n_samples, n_words). A missing text gives NaN."""
    if not words:
        return np.zeros((len(values), 0))
    codes, texts = pd.factorize(values)
    indicators = [[word in text_words for word in words] for text_words in map(_split_text, texts.tolist())]
    return np.array([*indicators, [np.nan] * len(words)], float)[codes]


def _split_text(text: object) -> list[str]:
    return split_words(truncate_text(str(text)))
