"""Edited copies of a text share a fold, and independent texts do not."""

import numpy as np
import pandas as pd
import pytest

from foldwise.features.text_similarity import link_similar_texts
from tests.support.datasets import build_dataset_from_tables

VOCABULARY = np.array([f"word{rank}" for rank in range(1, 2001)])
WORD_PROBABILITIES = 1 / np.arange(1, 2001) / np.sum(1 / np.arange(1, 2001))


def make_text_table(text_count, copy_count, seed=5):
    """Make consecutive copies of texts, each with one word replaced. No feature predicts a text's label."""
    rng = np.random.default_rng(seed)
    rows = []
    for _ in range(text_count):
        words = rng.choice(VOCABULARY, rng.integers(15, 50), p=WORD_PROBABILITIES)
        label = rng.choice(["no", "yes"])
        for _ in range(copy_count):
            edited_words = words.copy()
            edited_words[rng.integers(len(words))] = rng.choice(VOCABULARY)
            rows.append({"text": " ".join(edited_words), "noise": rng.normal(), "y": label})
    return pd.DataFrame(rows)


def test_edited_copies_share_a_group(tmp_path):
    groups = build_dataset_from_tables(tmp_path, make_text_table(200, 3)).grouping.groups.reshape(-1, 3)
    assert np.mean(groups[:, 1:] == groups[:, :-1]) > 0.95
    assert len(np.unique(groups)) >= 195


def test_independent_texts_get_random_folds(tmp_path):
    assert build_dataset_from_tables(tmp_path, make_text_table(600, 1)).grouping.groups is None


@pytest.mark.parametrize(("new_seed", "is_grouped"), [(5, False), (6, True)])
def test_rows_to_predict_decide_whether_copies_are_separated(tmp_path, new_seed, is_grouped):
    files = {
        "train.csv": make_text_table(200, 4).iloc[np.arange(800) % 4 > 0],
        "new.csv": make_text_table(200, 4, new_seed).iloc[::4].drop(columns="y"),
    }
    assert (build_dataset_from_tables(tmp_path, files, predict="new.csv").grouping.groups is not None) == is_grouped


def test_templates_and_texts_without_words_are_not_linked():
    texts = pd.Series(["Your order has shipped"] * 60 + ["", "", "?!", "Grüße aus Köln", "grüße aus köln!"])
    codes = link_similar_texts(texts)
    assert len(set(codes)) == len(texts) - 1
    assert codes[-1] == codes[-2]
