"""Tokenization of free text in any script."""

import re
import unicodedata
from functools import cache, lru_cache
from itertools import pairwise

# Scripts that are written without spaces between words: Han and kana; Thai, Lao, Myanmar and Khmer.
_SYLLABIC_RANGES = "\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\U00020000-\U000323af"
_ALPHABETIC_RANGES = "\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff"
_UNSPACED_RANGES = _SYLLABIC_RANGES + _ALPHABETIC_RANGES
UNSPACED_PATTERN = re.compile(f"[{_UNSPACED_RANGES}]+")
_SYLLABIC_PATTERN = re.compile(f"[{_SYLLABIC_RANGES}]")
# The lengths of the n-grams that substitute for the words of those scripts.
SYLLABIC_NGRAM_LENGTHS = (1, 2, 3)
ALPHABETIC_NGRAM_LENGTHS = (2, 3, 4, 5)

# Optional characters: NUL, Hebrew and Arabic vowel marks, tatweel, zero-width characters and variation selectors.
_OPTIONAL_PATTERN = re.compile("[\0\u05b0-\u05bd\u0640\u064b-\u0652\u200b-\u200f\ufe00-\ufe0f]")
_MARK_CODE_POINTS = range(0x300, 0x12000)

MAX_TEXT_LENGTH = 4_000
CACHED_TEXT_COUNT = 2**12


@cache
def _compile_token_pattern() -> re.Pattern[str]:
    """Return the pattern of a token. The word characters of `re` exclude combining marks, such as Devanagari vowels."""
    marks = "".join(mark for mark in map(chr, _MARK_CODE_POINTS) if unicodedata.category(mark).startswith("M"))
    letter = rf"[^\W_{_UNSPACED_RANGES}]"
    return re.compile(rf"{letter}+(?:(?=[^\x00-\x7f])[{marks}]+{letter}*)*|{UNSPACED_PATTERN.pattern}|\S")


def truncate_text(text: str, max_length: int = MAX_TEXT_LENGTH) -> str:
    """Return `text`, or its start and its end if it has more than `max_length` characters."""
    if len(text) <= max_length:
        return text
    return f"{text[: max_length // 2]} {text[-max_length // 2 :]}"


@lru_cache(maxsize=CACHED_TEXT_COUNT)
def split_tokens(text: str) -> tuple[str, ...]:
    """Return the case-folded tokens of `text`: words, runs of a script without spaces, and single symbols."""
    normalized = unicodedata.normalize("NFKC", truncate_text(text)).casefold()
    return tuple(_compile_token_pattern().findall(_OPTIONAL_PATTERN.sub("", normalized)))


def is_unspaced(token: str) -> bool:
    """Return whether `token` is a run of a script that is written without spaces."""
    return not token.isascii() and UNSPACED_PATTERN.match(token) is not None


def list_substrings(token: str, length: int) -> list[str]:
    """Return the substrings of `token` that have `length` characters."""
    return [token[start : start + length] for start in range(len(token) - length + 1)]


def split_words(text: str) -> list[str]:
    """Return the words and numbers of `text`. In a script without spaces, each character bigram counts as a word."""
    words = []
    for token in split_tokens(text):
        if is_unspaced(token):
            words += list_substrings(token, 2) or [token]
        elif token[0].isalnum():
            words.append(token)
    return words


def split_word_ngrams(text: str) -> list[str]:
    """Return the tokens of `text` and their bigrams, with character n-grams for the runs of a script without spaces."""
    tokens = split_tokens(text)
    ngrams = [*map(" ".join, pairwise(tokens))]
    if text.isascii():
        return [*ngrams, *tokens]
    for token in tokens:
        if is_unspaced(token):
            lengths = SYLLABIC_NGRAM_LENGTHS if _SYLLABIC_PATTERN.match(token) else ALPHABETIC_NGRAM_LENGTHS
            ngrams += [*list_substrings(token, length) for length in lengths]
        else:
            ngrams.append(token)
    return ngrams
