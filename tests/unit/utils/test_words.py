"""Texts are split into words in any script."""

import pytest

from foldwise.utils.words import MAX_TEXT_LENGTH, split_tokens, split_word_ngrams, split_words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Not GOOD, 10/10!", ["not", "good", "10", "10"]),
        ("Очень ХОРОШО", ["очень", "хорошо"]),
        ("बहुत अच्छी किताब।", ["बहुत", "अच्छी", "किताब"]),
        ("مَرْحَبًا بكــم", ["مرحبا", "بكم"]),
        ("新iPhone很好用", ["新", "iphone", "很好", "好用"]),
        ("ｶﾒﾗ", ["カメ", "メラ"]),
        ("ดีมาก", ["ดี", "ีม", "มา", "าก"]),
    ],
)
def test_words_are_split_and_normalized(text, expected):
    assert split_words(text) == expected


def test_ngrams_include_bigrams_and_symbols():
    assert sorted(split_word_ngrams("not good!")) == ["!", "good", "good !", "not", "not good"]


def test_long_text_keeps_its_start_and_end():
    assert split_tokens(f"first{' ' * MAX_TEXT_LENGTH}middle{' ' * MAX_TEXT_LENGTH}last") == ("first", "last")
