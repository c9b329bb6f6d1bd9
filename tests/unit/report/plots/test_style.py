import pytest

from foldwise.report.plots.style import estimate_label_width, get_line_style, truncate_label


@pytest.mark.parametrize(("label", "expected"), [("a \n b", "a b"), ("abcde", "abcde"), ("abcdef", "ab…ef")])
def test_truncate_label(label, expected):
    assert truncate_label(label, max_length=5) == expected


def test_wide_characters_count_twice():
    assert estimate_label_width(["年龄"]) == estimate_label_width(["a", "abcd"])


def test_line_styles_stay_distinct_when_the_palette_repeats():
    assert len({tuple(get_line_style(index).values()) for index in range(28)}) == 28
