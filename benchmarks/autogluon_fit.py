"""Fit AutoGluon on train.csv in the working directory, and predict test.csv.

This script runs in AutoGluon's environment, which has no foldwise and may have an older Python.
"""

import argparse
import tempfile

import pandas as pd
from autogluon.tabular import TabularPredictor

REGRESSION_METRIC = "root_mean_squared_error"


def read_table(file_name: str, target: str, *, is_regression: bool) -> pd.DataFrame:
    """Read a table whose first column is the row id. Only an empty field is a missing value."""
    target_dtype = float if is_regression else str
    return pd.read_csv(file_name, index_col=0, keep_default_na=False, na_values=[""], dtype={target: target_dtype})


def predict_classes(predictor: TabularPredictor, test_table: pd.DataFrame, target: str) -> pd.DataFrame:
    """Return the predicted class and the probabilities, in the columns of foldwise's predictions.csv."""
    probabilities = predictor.predict_proba(test_table)
    y_pred = predictor.predict_from_proba(probabilities).rename(target)
    return pd.concat([y_pred, probabilities.add_prefix("p_")], axis=1)


def main() -> None:
    """Fit the predictor and write its predictions."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output_stem", help="the predictions are written to OUTPUT_STEM.csv")
    parser.add_argument("target", help="the target column")
    parser.add_argument("metric", help=f"AutoGluon's eval_metric; {REGRESSION_METRIC} selects regression")
    parser.add_argument("bag_count", type=int, help="the number of bagging folds; 0 is AutoGluon's default")
    parser.add_argument("time_limit", type=int, help="in seconds; 0 is no limit")
    arguments = parser.parse_args()

    is_regression = arguments.metric == REGRESSION_METRIC
    training_table = read_table("train.csv", arguments.target, is_regression=is_regression)
    test_table = read_table("test.csv", arguments.target, is_regression=is_regression)
    with tempfile.TemporaryDirectory() as model_directory:
        predictor = TabularPredictor(
            arguments.target,
            problem_type="regression" if is_regression else None,
            eval_metric=arguments.metric,
            path=model_directory,
            verbosity=2,
        )
        predictor.fit(
            training_table, num_bag_folds=arguments.bag_count, time_limit=arguments.time_limit or None, num_cpus=1
        )
        if is_regression:
            predictions = predictor.predict(test_table)
        else:
            predictions = predict_classes(predictor, test_table, arguments.target)
        predictions.to_csv(f"{arguments.output_stem}.csv")


if __name__ == "__main__":
    main()
