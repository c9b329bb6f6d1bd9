"""A table gives the same model and predictions as CSV, TSV, xlsx, Parquet and a DataFrame."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foldwise.api.frames import write_frame
from foldwise.errors import InputError
from foldwise.io.frames import read_frame
from tests.support.datasets import build_dataset_from_file, transform_new_rows
from tests.support.training import make_trainer, preprocess_fold

ROW_COUNT = 70
NEW_ROW_COUNT = 4
DAY_FIRST_FORMAT = "%d.%m.%Y"
NAMED_MONTH_FORMAT = "%d %b %Y"
TEXT_FORMATS = st.fixed_dictionaries(
    {
        "decimal_separator": st.sampled_from(".,"),
        "groups_thousands": st.booleans(),
        "date_format": st.sampled_from(["%Y-%m-%d", DAY_FIRST_FORMAT, NAMED_MONTH_FORMAT, "%Y/%m/%d"]),
        "boolean_labels": st.sampled_from([("no", "yes"), ("FALSE", "TRUE"), ("N", "Y")]),
        "convert_case": st.sampled_from([str, str.upper, str.title]),
        "missing_marker": st.sampled_from(["", "?"]),
        "encoding": st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    }
)
NUMBER_TEXTS = st.from_regex(r"(-?[0-9]{1,5}(\.[0-9]{1,4})?([eE]-?[0-9])?)?", fullmatch=True)


def make_typed_table(seed):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(ROW_COUNT) % 2)
    table = pd.DataFrame(
        {
            "ratio": rng.uniform(0.2 + y, 3).round(3),
            "income": rng.uniform(1_000, 90_000, ROW_COUNT).round(),
            "start": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 1500, ROW_COUNT), "D"),
            "town": rng.choice(["zürich", "bern", "genève"], ROW_COUNT),
            "postcode": rng.choice(["02134", "90210", "01002"], ROW_COUNT),
            "member": pd.array(rng.random(ROW_COUNT) < 0.3 + 0.4 * y, "boolean"),
        }
    )
    return table.mask(rng.random(table.shape) < 0.1).assign(y=np.array(["stay", "leave"])[y])


def format_as_text(table, text_format):
    separators = str.maketrans(".,", ",." if text_format["decimal_separator"] == "," else ".,")
    integer_format = "," if text_format["groups_thousands"] else ""
    formatters = {
        "ratio": lambda value: f"{value:.3f}".translate(separators),
        "income": lambda value: format(int(value), integer_format).translate(separators),
        "start": lambda value: value.strftime(text_format["date_format"]),
        "town": text_format["convert_case"],
        "member": lambda value: text_format["boolean_labels"][bool(value)],
    }
    texts = {
        name: values.map(formatters.get(name, str), na_action="ignore") for name, values in table.astype(object).items()
    }
    return pd.DataFrame(texts, dtype=object).fillna(text_format["missing_marker"])


def write_table(table, path, text_format):
    match path.suffix:
        case ".xlsx":
            table.to_excel(path, index=False)
        case ".feather":
            # This is how `foldwise.compare` stores a DataFrame.
            write_frame(table, path)
        case ".parquet":
            table.to_parquet(path)
        case _:
            csv_delimiter = ";" if text_format["decimal_separator"] == "," else ","
            delimiter = "\t" if path.suffix == ".tsv" else csv_delimiter
            text_table = format_as_text(table, text_format)
            text_table.to_csv(path, index=False, sep=delimiter, encoding=text_format["encoding"])
    return path


def fit_model(path):
    """Return the dataset in `path`, and a function that predicts probabilities from its features."""
    dataset = build_dataset_from_file(path)
    preprocessor, fold = preprocess_fold(dataset)
    model, _ = make_trainer("logistic").fit(fold)
    return dataset, lambda features: model.predict_proba(preprocessor.transform(features))


def transform_from_every_format(dataset, rows, directory, text_format):
    """Yield the features of `rows` as read from each file format, from a typed frame and from a frame of texts."""
    for extension in ("csv", "tsv", "xlsx", "parquet"):
        yield transform_new_rows(dataset, directory, write_table(rows, directory / f"new.{extension}", text_format))
    for frame in (rows, format_as_text(rows, text_format)):
        yield dataset.preprocessor.transform(read_frame(frame, "frame")).features


@pytest.mark.slow
@settings(max_examples=15)
@given(
    seed=st.integers(0, 10_000),
    file_name=st.sampled_from(["train.csv", "train.tsv", "train.xlsx", "train.parquet", "train.feather"]),
    training_format=TEXT_FORMATS,
    prediction_format=TEXT_FORMATS,
)
def test_predictions_are_independent_of_the_input_format(
    tmp_path_factory, seed, file_name, training_format, prediction_format
):
    is_day_order_fitted = training_format["date_format"] == DAY_FIRST_FORMAT and file_name.endswith((".csv", ".tsv"))
    if prediction_format["date_format"] == DAY_FIRST_FORMAT and not is_day_order_fitted:
        # A date such as 03.04.2021 would be ambiguous.
        prediction_format = prediction_format | {"date_format": NAMED_MONTH_FORMAT}
    directory = tmp_path_factory.mktemp("formats")
    table = make_typed_table(seed)
    new_rows = table.drop(columns="y").head(NEW_ROW_COUNT)

    reference_dataset, predict_reference = fit_model(write_table(table, directory / "typed.parquet", training_format))
    expected = predict_reference(reference_dataset.labelled.features.head(NEW_ROW_COUNT))
    dataset, predict = fit_model(write_table(table, directory / file_name, training_format))
    single_row_slices = [slice(index, index + 1) for index in range(NEW_ROW_COUNT)]
    for row_slice in [slice(None), *single_row_slices]:
        for features in transform_from_every_format(dataset, new_rows[row_slice], directory, prediction_format):
            np.testing.assert_allclose(predict(features), expected[row_slice], atol=1e-4)


def read_features_or_error(path):
    try:
        dataset = build_dataset_from_file(path)
    except InputError as error:
        return str(error)
    return dataset.preprocessor.feature_columns_, dataset.labelled.features.to_csv()


@settings(max_examples=60)
@given(
    rows=st.lists(st.tuples(NUMBER_TEXTS, NUMBER_TEXTS | st.just("1,5")), min_size=1, max_size=4),
    delimiter=st.sampled_from(",;"),
)
def test_fast_path_for_plain_numbers_equals_the_general_path(tmp_path_factory, rows, delimiter):
    path = tmp_path_factory.mktemp("numbers") / "train.csv"
    table = pd.DataFrame(rows * 6, columns=["a", "b"])
    table["c"] = 2 * np.arange(len(table))
    table["y"] = np.resize(["no", "yes"], len(table))
    table.to_csv(path, sep=delimiter, index=False)

    fast_result = read_features_or_error(path)
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr("foldwise.data.schema.numbers.PLAIN_NUMBER_PATTERN", re.compile("never matches"))
        assert read_features_or_error(path) == fast_result
