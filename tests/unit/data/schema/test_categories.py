"""Which texts denote the same category, and how categorical types reach the encoder."""

import numpy as np
import pytest

from foldwise.errors import InputError
from foldwise.io.frames import read_frame
from tests.support.datasets import (
    build_dataset_from_tables,
    build_dataset_with_column,
    build_dataset_with_exact_column,
    get_column_summary,
    get_feature_values,
    join_notes,
    make_table_with_column,
    transform_new_rows,
)
from tests.support.training import preprocess_fold, to_matrix

ORDERED_SIZES = {"x": {"type": "ordered", "levels": ["S", "M", "L"]}}
CASE_VARIANTS = ["Bb", "BB", "Bb", "x"]


def test_ordered_categories_are_encoded_in_their_order(tmp_path):
    dataset = build_dataset_with_exact_column(tmp_path, ["L", "s", "M", "S"], columns=ORDERED_SIZES)
    _, fold = preprocess_fold(dataset, split=(np.arange(4), np.arange(4)))
    assert to_matrix(fold.X_train)[:, 0].tolist() == [2, 0, 1, 0]


def test_undeclared_ordered_category_raises(tmp_path):
    with pytest.raises(InputError, match="'XL' in 'x' is not one of 'S', 'M', 'L'"):
        build_dataset_with_exact_column(tmp_path, ["L", "XL"], columns=ORDERED_SIZES)


def test_case_is_kept_if_folding_would_leave_one_category(tmp_path):
    dataset = build_dataset_with_column(tmp_path, ["AA", "Aa", "aa"])
    assert get_feature_values(dataset, "v")[:3] == ["AA", "Aa", "aa"]
    assert transform_new_rows(dataset, tmp_path, "v,noise\naa,0\nAa,0\n")["v"].tolist() == ["aa", "Aa"]


def test_case_folding_adds_a_note(tmp_path):
    assert "`columns: {v: {keep_case: true}}`" in join_notes(build_dataset_with_column(tmp_path, CASE_VARIANTS))


def test_keep_case_disables_case_folding(tmp_path):
    dataset = build_dataset_with_column(tmp_path, CASE_VARIANTS, columns={"v": {"keep_case": True}})
    assert get_feature_values(dataset, "v")[:4] == CASE_VARIANTS


def test_full_width_characters_are_normalized(tmp_path):
    table = make_table_with_column(["\uff11\uff12\uff0e\uff15", "3", "\uff14"])
    dataset = build_dataset_from_tables(tmp_path, table.assign(y=["A", "B", "A", "\uff22", "A", "B"] * 10))
    assert get_feature_values(dataset, "v")[:3] == [12.5, 3, 4]
    assert dataset.preprocessor.classes_ == ["A", "B"]


def test_code_without_its_leading_zero_matches_the_training_category(tmp_path):
    dataset = build_dataset_with_column(tmp_path, ["02134", "90210", "01002"])
    typed_table = read_frame(make_table_with_column([1002]), "new")
    assert transform_new_rows(dataset, tmp_path, "v,noise\n2134,0\n90210,0\n")["v"].tolist() == ["02134", "90210"]
    assert dataset.preprocessor.transform(typed_table).features["v"][0] == "01002"


@pytest.mark.parametrize(
    "texts",
    [
        ["1,2", "2", "1,3,4", "3", "2,4", "1", "4", "2,3"],
        ["bus;car", "car", "bus;foot;train", "foot", "car;train", "bus", "train", "car;foot"],
    ],
)
def test_multiple_choice_column_gives_one_indicator_per_option(tmp_path, texts):
    dataset = build_dataset_with_column(tmp_path, texts)
    preprocessor, fold = preprocess_fold(dataset)
    indicators = preprocessor.transform(dataset.labelled.features.head(3)).drop(columns="noise") == "yes"
    assert get_column_summary(dataset, "v").type == "choices"
    assert len(fold.X_train.columns) == 5
    assert indicators.sum(axis=1).tolist() == [2, 1, 3]


def test_free_text_gives_a_score_of_its_ngrams(tmp_path):
    texts = [f"case {index} was {'good' if index % 2 else 'bad'} today" for index in range(60)]
    dataset = build_dataset_with_exact_column(tmp_path, texts)
    _, fold = preprocess_fold(dataset)
    assert get_column_summary(dataset, "x").type == "text"
    assert (fold.X_train["x (score of b)"] > 0).tolist() == fold.y_train.astype(bool).tolist()
