"""The public datasets of the benchmarks, each as one flat table that every tool can read."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pandas as pd


@dataclass(frozen=True)
class DatasetSpec:
    """How to read a public dataset.

    Attributes
    ----------
    file_name : str
        The file with the target, in the directory that is named after the dataset.
    target : str
        The target column.
    missing_marker : str
        The text that denotes a missing value, in addition to an empty field.
    excluded_columns : tuple of str
        The columns that leak the target or only identify a row.
    separator : str
        The field separator.
    """

    file_name: str
    target: str
    missing_marker: str = ""
    excluded_columns: tuple[str, ...] = ()
    separator: str = ","


class RegressionProblem(NamedTuple):
    """A dataset, and the numeric column to predict."""

    dataset_name: str
    target: str


CLASSIFICATION_DATASETS = {
    "telco": DatasetSpec("status.csv", "Churn Category"),
    "hmeq": DatasetSpec("hmeq.csv", "BAD"),
    "bank": DatasetSpec(
        "bank-additional.csv", "y", missing_marker="unknown", excluded_columns=("duration",), separator=";"
    ),
    "thyroid": DatasetSpec("hypothyroid.csv", "Class", missing_marker="?"),
    "titanic": DatasetSpec("titanic3.csv", "survived", excluded_columns=("boat", "body")),
    "adult": DatasetSpec("adult.csv", "Salary", missing_marker="?"),
}
DATASETS = CLASSIFICATION_DATASETS | {
    "ames": DatasetSpec("ames.csv", "SalePrice", missing_marker="NA", excluded_columns=("Id",)),
    "california": DatasetSpec("housing.csv", "ocean_proximity"),
    "diamonds": DatasetSpec("diamonds.csv", "cut"),
    "hpc": DatasetSpec("hpc.csv", "class"),
    "pbcseq": DatasetSpec("pbcseq.csv", "stage"),
}
REGRESSION_PROBLEMS = {
    "ames": RegressionProblem("ames", "SalePrice"),
    "hmeq.VALUE": RegressionProblem("hmeq", "VALUE"),
    "titanic.fare": RegressionProblem("titanic", "fare"),
    "thyroid.TSH": RegressionProblem("thyroid", "TSH"),
    "bank.age": RegressionProblem("bank", "age"),
    "california.value": RegressionProblem("california", "median_house_value"),
    "diamonds.price": RegressionProblem("diamonds", "price"),
}

TELCO_ID_COLUMN = "Customer ID"
TELCO_CUSTOMER_FILES = ("demographics.csv", "location.csv", "satisfaction.csv", "services.csv")


def load_flat_table(data_directory: Path, dataset_name: str, *, parse_missing_marker: bool = True) -> pd.DataFrame:
    """Return the labelled rows of a dataset, without its excluded columns and indexed by a row id.

    Parameters
    ----------
    data_directory : Path
        The directory with one subdirectory per dataset.
    dataset_name : str
        A key of `DATASETS`.
    parse_missing_marker : bool, default=True
        Whether the dataset's `missing_marker` is read as a missing value. Otherwise it is a category.
    """
    spec = DATASETS[dataset_name]
    missing_markers = [""]
    if parse_missing_marker:
        missing_markers.append(spec.missing_marker)

    def read_file(file_name: str) -> pd.DataFrame:
        return pd.read_csv(
            data_directory / dataset_name / file_name,
            sep=spec.separator,
            skipinitialspace=True,
            keep_default_na=False,
            na_values=missing_markers,
            dtype={spec.target: str},
        )

    table = read_file(spec.file_name).dropna(subset=spec.target)
    table = table.drop(columns=list(spec.excluded_columns))
    if dataset_name != "telco":
        return table.rename_axis("row")

    for file_name in TELCO_CUSTOMER_FILES:
        side_table = read_file(file_name).drop(columns="Count", errors="ignore")
        table = table.merge(side_table, on=TELCO_ID_COLUMN, how="left")
    population = read_file("population.csv").drop(columns="ID")
    table = table.merge(population, on="Zip Code", how="left")
    return table.set_index(TELCO_ID_COLUMN).sort_index()
