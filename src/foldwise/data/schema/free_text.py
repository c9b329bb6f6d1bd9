"""Heuristics that distinguish free text from categories, ids and codes."""

from collections import Counter

import numpy as np

from foldwise.data.key_names import AMBIGUOUS_NAME_PATTERN, ENTITY_NAME_PATTERN, PERSONAL_NAME_PATTERN
from foldwise.data.schema.columns import ID_NAME_PATTERN, MAX_CATEGORY_COUNT
from foldwise.data.schema.text_column import TextColumn
from foldwise.utils.words import is_unspaced, split_words

SAMPLE_SIZE = 1_000
SAMPLED_TEXT_LENGTH = 200
MIN_MEAN_SPACE_COUNT = 2

# The longer the values are, the more of them may be duplicates. Each kind has a minimum mean number of words, and a
# fraction of the rows that the number of distinct values must exceed.
MIN_SENTENCE_WORD_COUNT = 6
SENTENCE_DISTINCT_FRACTION_THRESHOLD = 0.2
MIN_PHRASE_WORD_COUNT = 3
PHRASE_DISTINCT_FRACTION_THRESHOLD = 0.5
MIN_TITLE_WORD_COUNT = 1.5
TITLE_DISTINCT_FRACTION_THRESHOLD = 0.8
MIN_RECURRING_WORD_COUNT = 0.5

WORDS_PER_BIGRAM = 0.45  # in a script without spaces
# A word in more of the texts is a constant part, such as the prefix of a code.
MAX_WORD_FREQUENCY = 0.9


def is_free_text(text_column: TextColumn) -> bool:
    """Return whether the values of `text_column` are mostly distinct sequences of words, in any script."""
    texts = text_column.value_texts
    distinct_fraction = len(texts) / text_column.counts[text_column.is_value].sum()
    if len(texts) <= MAX_CATEGORY_COUNT or distinct_fraction <= SENTENCE_DISTINCT_FRACTION_THRESHOLD:
        return False
    is_mostly_distinct = distinct_fraction > PHRASE_DISTINCT_FRACTION_THRESHOLD
    if is_mostly_distinct and texts.str.count(r"\s+").mean() >= MIN_MEAN_SPACE_COUNT:
        return True

    sample = texts.iloc[:: 1 + len(texts) // SAMPLE_SIZE].str.slice(stop=SAMPLED_TEXT_LENGTH).tolist()
    word_count, recurring_word_count = _compute_mean_word_counts(sample)
    if word_count >= (MIN_PHRASE_WORD_COUNT if is_mostly_distinct else MIN_SENTENCE_WORD_COUNT):
        return True
    return bool(
        distinct_fraction > TITLE_DISTINCT_FRACTION_THRESHOLD
        and word_count >= MIN_TITLE_WORD_COUNT
        and recurring_word_count >= MIN_RECURRING_WORD_COUNT
        and not _is_identifier_name(text_column.name)
    )


def _compute_mean_word_counts(texts: list[str]) -> tuple[float, float]:
    """Return the mean number of words per text that are not constant, and of those that another text has too."""
    text_counts = Counter([*_find_words(text) for text in texts])
    weights = np.array([WORDS_PER_BIGRAM if is_unspaced(word) else 1 for word in text_counts])
    counts = np.array(list(text_counts.values()))
    mean_counts = weights * counts * (counts <= MAX_WORD_FREQUENCY * len(texts)) / len(texts)
    return float(mean_counts.sum()), float(mean_counts[counts > 1].sum())


def _find_words(text: str) -> set[str]:
    """Return the distinct words of `text`. Parts that punctuation joins, as in a URL or a code, are not words."""
    words: set[str] = set()
    for chunk in text.split():
        parts = split_words(chunk)
        words.update(filter(is_unspaced, parts))
        if len(parts) == 1 and len(parts[0]) > 1 and not any(map(str.isdigit, parts[0])):
            words.update(parts)
    return words


def _is_identifier_name(name: str) -> bool:
    """Return whether a column is named like an id or like the name of a person, which has two words as a title does."""
    patterns = (AMBIGUOUS_NAME_PATTERN, ENTITY_NAME_PATTERN, PERSONAL_NAME_PATTERN)
    return bool(ID_NAME_PATTERN.search(name)) or any(pattern.fullmatch(name) for pattern in patterns)
