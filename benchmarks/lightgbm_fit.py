"""Fit one early-stopped LightGBM on train.csv in the working directory, and predict test.csv."""

import argparse

import lightgbm
import pandas as pd
from sklearn.model_selection import train_test_split

PARAMS = {"n_estimators": 5_000, "learning_rate": 0.05, "num_leaves": 63, "n_jobs": 1, "verbose": -1}
VALIDATION_FRACTION = 0.1
STOPPING_ROUNDS = 50


def main() -> None:
    """Fit the booster, with native categories, and write its predictions in the columns of predictions.csv."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output_stem", help="the predictions are written to OUTPUT_STEM.csv")
    parser.add_argument("target", help="the target column; it is numeric if its values are floats")
    arguments = parser.parse_args()

    training_table, test_table = (
        pd.read_csv(name, index_col=0, keep_default_na=False, na_values=[""]) for name in ("train.csv", "test.csv")
    )
    y = training_table.pop(arguments.target)
    is_regression = y.dtype == float
    if not is_regression:
        y, classes = pd.factorize(y)  # LightGBM does not encode the labels of `eval_y`
    table = pd.concat([training_table, test_table])
    table = table.astype(dict.fromkeys(table.select_dtypes("str"), "category"))
    X_test = table.iloc[len(y) :]
    X_train, X_validation, y_train, y_validation = train_test_split(
        table.iloc[: len(y)], y, test_size=VALIDATION_FRACTION, random_state=0
    )

    model = lightgbm.LGBMRegressor(**PARAMS) if is_regression else lightgbm.LGBMClassifier(**PARAMS)
    stopping = lightgbm.early_stopping(STOPPING_ROUNDS, verbose=False)
    model.fit(X_train, y_train, eval_X=X_validation, eval_y=y_validation, callbacks=[stopping])
    predictions = pd.DataFrame({arguments.target: model.predict(X_test)}, index=X_test.index)
    if not is_regression:
        predictions[arguments.target] = classes[predictions[arguments.target]]
        predictions[[f"p_{label}" for label in classes]] = model.predict_proba(X_test)
    predictions.to_csv(f"{arguments.output_stem}.csv")


if __name__ == "__main__":
    main()
