"""Generated reviews in several scripts, whose sentiment is spread over hundreds of words."""

import numpy as np
import pandas as pd


def list_characters(first, last):
    return [chr(code) for code in range(first, last + 1)]


def combine_characters(consonants, vowels):
    return [consonant + vowel for consonant in consonants for vowel in vowels]


# Script -> its syllables, the range of their number in a word, and the separator of words.
SCRIPTS = {
    "latin": (combine_characters("bcdfghklmnprstvz", "aeiou"), (2, 5), " "),
    "cyrillic": (
        combine_characters(list_characters(0x43A, 0x43D) + list_characters(0x440, 0x448), "иыэюя"),
        (2, 5),
        " ",
    ),
    "arabic": (list_characters(0x628, 0x63A), (3, 7), " "),
    "devanagari": (combine_characters(list_characters(0x915, 0x928), list_characters(0x93E, 0x942)), (2, 4), " "),
    "chinese": (list_characters(0x4E00, 0x5400), (2, 3), ""),
    "japanese": (list_characters(0x3042, 0x3093) + list_characters(0x4E00, 0x4E80), (2, 5), ""),
    "thai": (combine_characters(list_characters(0xE01, 0xE1E), list_characters(0xE32, 0xE39)), (2, 4), ""),
}
WORD_COUNT = 1_500
SENTIMENT_WORD_FRACTION = 0.3
NEGATION_FRACTION = 0.15
TYPO_FRACTION = 0.1


def make_reviews(row_count, script="latin", *, word_range=(8, 30), seed=0):
    """Return the columns `review`, `rating` (its sentiment plus noise) and `y` (whether that is positive)."""
    rng = np.random.default_rng(seed)
    syllables, syllable_range, separator = SCRIPTS[script]
    negation, *words = ("".join(rng.choice(syllables, rng.integers(*syllable_range))) for _ in range(WORD_COUNT + 1))
    effects = rng.normal(size=WORD_COUNT) * (rng.random(WORD_COUNT) < SENTIMENT_WORD_FRACTION)
    effects[:20] = 0  # stop words
    frequencies = 1 / (np.arange(WORD_COUNT) + 10)
    lengths = rng.integers(*word_range, size=row_count)
    word_indices = rng.choice(WORD_COUNT, lengths.sum(), p=frequencies / frequencies.sum())
    is_negated = (rng.random(len(word_indices)) < NEGATION_FRACTION) & (effects[word_indices] != 0)

    tokens = np.array(words, object)[word_indices]
    for index in np.flatnonzero(rng.random(len(tokens)) < TYPO_FRACTION):
        position = rng.integers(len(tokens[index]))
        tokens[index] = tokens[index][:position] + tokens[index][position + 1 :]
    tokens[is_negated] = negation + separator + tokens[is_negated]

    starts = np.cumsum(lengths) - lengths
    sentiments = np.add.reduceat(np.where(is_negated, -1, 1) * effects[word_indices], starts) / np.sqrt(lengths)
    ratings = (sentiments - sentiments.mean()) / sentiments.std() + rng.normal(0, 0.3, row_count)
    reviews = [separator.join(row_tokens) for row_tokens in np.split(tokens, starts[1:])]
    return pd.DataFrame({"review": reviews, "rating": ratings, "y": (ratings > 0).astype(int)})
