"""Datasets built in the test process from small tables."""

import numpy as np
import openpyxl
import pandas as pd

from foldwise.config.schema import load_config
from foldwise.config.tables import FileConfig
from foldwise.pipeline.raw_columns import request_raw_columns
from foldwise.validation.preparation import prepare_dataset

ROW_COUNT = 60


def build_dataset_from_tables(directory, files, **config):
    """Write `files` as CSV and build a dataset. It is one table, as text or a frame, or a dict of them by name."""
    tables_by_file = files if isinstance(files, dict) else {"train.csv": files}
    for name, table in tables_by_file.items():
        text = table if isinstance(table, str) else table.to_csv(index=False)
        (directory / name).write_text(text, encoding="utf-8")
    config = load_config({"train": "train.csv", "target": "y"} | config)
    return prepare_dataset(config, directory, raw_request=request_raw_columns(config.imputers))


def build_dataset_from_file(path, file_options=None, **config):
    """Build a dataset from an existing file with the target `y`."""
    train = {"file": path.name} | (file_options or {})
    return prepare_dataset(load_config({"train": train, "target": "y"} | config), path.parent)


def make_table_with_column(values):
    """Make a table of ROW_COUNT rows: `v`, which repeats `values`, a numeric column `noise`, and the target `y`."""
    return pd.DataFrame(
        {
            "v": (list(values) * ROW_COUNT)[:ROW_COUNT],
            "noise": np.random.default_rng(0).normal(size=ROW_COUNT).round(3),
            "y": ["a", "b"] * (ROW_COUNT // 2),
        }
    )


def build_dataset_with_column(directory, values, **config):
    """Build a dataset from `make_table_with_column(values)`, in which `v` is always kept as a feature."""
    return build_dataset_from_tables(directory, make_table_with_column(values), **{"keep": ["v"]} | config)


def build_dataset_with_exact_column(directory, values, **config):
    """Build a dataset with one row per value: the column `x` has `values`, and `other` is a second feature."""
    table = pd.DataFrame({"x": values, "other": np.arange(len(values)) % 3, "y": np.resize(["a", "b"], len(values))})
    return build_dataset_from_tables(directory, table, **config)


def transform_new_rows(dataset, directory, source, **file_options):
    """Return the features of new rows. `source` is a path, or the text of a CSV file."""
    if isinstance(source, str):
        path = directory / "new.csv"
        path.write_text(source, encoding="utf-8")
    else:
        path = source
    return dataset.preprocessor.transform_file(path, FileConfig(file=path.name, **file_options)).features


def get_feature_values(dataset, name):
    """Return the labelled rows' values of a feature as a list, with None for a missing value."""
    values = dataset.labelled.features[name]
    return values.astype(object).where(values.notna(), None).tolist()


def get_column_summary(dataset, name):
    [summary] = [column for column in dataset.summary.columns if column.name == name]
    return summary


def join_notes(dataset):
    return " ".join(dataset.summary.notes)


def make_noise_table(row_count, seed=0, column_count=5):
    """Make a table whose labels are independent of its features."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(row_count, column_count)).round(2)).add_prefix("x")
    return table.assign(y=rng.choice(["no", "yes"], row_count))


def make_visits_table(group_column="patient_id", group_count=200, format_id="P{}".format):
    """Make a table of five similar rows per group. Each group has one label, which no feature predicts."""
    table = make_noise_table(group_count).loc[np.arange(group_count).repeat(5)].reset_index()
    feature_names = table.filter(regex="^x").columns
    table[feature_names] += np.random.default_rng(1).normal(0, 0.1, (len(table), len(feature_names))).round(2)
    table[group_column] = table.pop("index").map(format_id)
    return table.sample(frac=1, random_state=0)


def write_workbook(path, rows, number_formats=None, merged_ranges=()):
    """Write `rows` to an xlsx file. `number_formats` maps a column letter to the format of its data rows."""
    workbook = openpyxl.Workbook()
    worksheet = workbook.active
    for row in rows:
        worksheet.append(row)
    for column_letter, number_format in (number_formats or {}).items():
        for cell in worksheet[column_letter][1:]:
            cell.number_format = number_format
    for cell_range in merged_ranges:
        worksheet.merge_cells(cell_range)
    workbook.save(path)
    return path
