"""Compare the imputation error and CPU time of `foldwise.impute` with miceforest, IterativeImputer and KNNImputer.

It needs `miceforest==6.0.5` in the environment. Every method runs on one thread.
"""

import argparse
import functools
import itertools
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from baselines.imputers import impute_with_iterative_imputer, impute_with_knn_imputer, impute_with_miceforest
from masked_tables import MECHANISMS, MaskedTable, load_typed_table, mask_table
from measure import FOLDWISE, describe_hardware, measure_command, print_table
from threadpoolctl import threadpool_limits

import foldwise

Imputer = Callable[[pd.DataFrame], pd.DataFrame]

TABLE_NAMES = ("adult", "bank", "california", "diamonds", "hmeq", "hpc", "pbcseq", "telco", "thyroid", "titanic")
PANEL_METHODS = ("auto", "group_mean", "locf", "interpolate")
GROUP_COLUMN = "id"
TIME_COLUMN = "day"


def create_imputer(method: str, **options: object) -> Imputer:
    """Return `foldwise.impute` for `method`."""
    return functools.partial(foldwise.impute, method=method, verbose=False, **options)


IMPUTERS = {
    "auto": create_imputer("auto"),
    "miceforest": impute_with_miceforest,
    "IterativeImputer": impute_with_iterative_imputer,
    "KNNImputer": impute_with_knn_imputer,
    "boosted": create_imputer("boosted"),
    "iterative": create_imputer("iterative"),
    "missforest": create_imputer("missforest"),
}


def generate_panel(seed: int) -> pd.DataFrame:
    """Return 100 groups by 20 times: a smooth trend, a random walk, a group effect, noise, and a persistent state."""
    rng = np.random.default_rng(seed)
    shape = (100, 20)
    days = rng.integers(1, 4, shape).cumsum(axis=1)
    levels = rng.normal(size=(shape[0], 1))
    trend = 3 * levels + rng.normal(0.1, 0.05, levels.shape) * days + rng.normal(0, 0.2, shape)
    walk = levels + rng.normal(0, 0.4, shape).cumsum(axis=1)
    shock = rng.normal(size=shape)
    columns = {
        GROUP_COLUMN: np.indices(shape)[0],
        TIME_COLUMN: days,
        "trend": trend,
        "walk": walk,
        "shock": shock,
        "response": shock + 2 * rng.normal(size=levels.shape) + rng.normal(0, 0.5, shape),
        "size": np.exp(0.3 * walk + 0.2 * shock + rng.normal(0, 0.2, shape)),
    }
    states = (rng.integers(3, size=levels.shape) + (rng.random(shape) < 0.1).cumsum(axis=1)) % 3
    table = pd.DataFrame({name: values.ravel() for name, values in columns.items()}, dtype=float)
    return table.assign(state=pd.Categorical.from_codes(states.ravel(), ["low", "middle", "high"]))


def generate_wide_table(row_count: int, seed: int) -> pd.DataFrame:
    """Return 40 numeric and 10 categorical columns that depend on 6 factors, with 20% of the values masked."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(row_count, 6)) @ rng.normal(size=(6, 50)) + rng.normal(size=(row_count, 50))
    values[:, :10] = np.abs(values[:, :10])
    table = pd.DataFrame(values.round(3)).add_prefix("x")
    for name in table.columns[40:]:
        table[name] = pd.qcut(table[name], 4, labels=list("abcd"))
    return mask_table(table, "random", seed).incomplete_table


def measure_imputers(masked_table: MaskedTable, imputers: Mapping[str, Imputer]) -> pd.DataFrame:
    """Return each imputer's `numeric_error`, `accuracy` and CPU `seconds`."""
    records = {}
    for name, impute in imputers.items():
        start_time = time.process_time()
        imputed = impute(masked_table.incomplete_table)
        seconds = time.process_time() - start_time
        records[name] = masked_table.score_imputation(imputed)._asdict() | {"seconds": seconds}
    return pd.DataFrame(records).T


def compare_tables(arguments: argparse.Namespace) -> None:
    """Print the errors on each table, and `auto` relative to miceforest and to the best other method."""
    imputers = {name: IMPUTERS[name] for name in arguments.methods}
    rows = []
    for name, mechanism in itertools.product(arguments.tables, arguments.mechanisms):
        table = load_typed_table(arguments.data_directory, name, arguments.rows, arguments.seed)
        results = measure_imputers(mask_table(table, mechanism, arguments.seed), imputers)
        ratios = results.loc["auto"] / results.loc["miceforest"]
        others = results.drop("auto")
        comparison = {
            "error / miceforest": ratios["numeric_error"],
            "error / best": results.loc["auto", "numeric_error"] / others["numeric_error"].min(),
            "accuracy": results.loc["auto", "accuracy"],
            "miceforest's accuracy": results.loc["miceforest", "accuracy"],
            "accuracy / best": results.loc["auto", "accuracy"] / others["accuracy"].max(),
            "time / miceforest": ratios["seconds"],
        }
        rows.append({"table": name, "masking": mechanism} | results["numeric_error"].to_dict() | comparison)
    table = pd.DataFrame(rows)
    table.loc[len(table)] = {"table": "mean", "masking": ""} | table.mean(numeric_only=True).to_dict()
    print_table(table.round(3))


def compare_panels(arguments: argparse.Namespace) -> None:
    """Print the errors on panels, with and without the group and the time. The others get both as plain columns."""
    options = {"group_by": GROUP_COLUMN, "time_by": TIME_COLUMN}
    imputers = {f"{method}, with group and time": create_imputer(method, **options) for method in PANEL_METHODS}
    imputers |= {name: IMPUTERS[name] for name in arguments.methods}
    tables = {
        "pbcseq": load_typed_table(arguments.data_directory, "pbcseq", None, arguments.seed),
        "generated": generate_panel(arguments.seed),
    }
    results = {}
    for name, table in tables.items():
        masked_table = mask_table(table, "random", arguments.seed, kept_columns=(GROUP_COLUMN, TIME_COLUMN))
        results[name] = measure_imputers(masked_table, imputers).drop(columns="seconds").add_prefix(f"{name} ")
    print_table(pd.concat(results.values(), axis=1).round(3).reset_index(names="method"))


def measure_scaling(arguments: argparse.Namespace) -> None:
    """Print the CPU time and peak memory of `foldwise impute` on CSV files of 50 columns."""
    rows = []
    for method, row_count in itertools.product(("auto", "boosted"), arguments.sizes):
        with tempfile.TemporaryDirectory() as directory:
            generate_wide_table(row_count, arguments.seed).to_csv(Path(directory) / "table.csv", index=False)
            command = [FOLDWISE, "impute", "table.csv", "-o", "imputed.csv", "--method", method]
            measurement = measure_command(command, Path(directory))
        rows.append(
            {
                "method": method,
                "rows": row_count,
                "CPU seconds": measurement.cpu_seconds,
                "peak MB": measurement.peak_mb,
            }
        )
    print_table(pd.DataFrame(rows).round(1))


def main() -> None:
    """Run the comparisons that the command line selects."""
    comparisons = {"tables": compare_tables, "panels": compare_panels, "scaling": measure_scaling}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path)
    parser.add_argument("--parts", nargs="+", choices=comparisons, default=list(comparisons))
    parser.add_argument("--tables", nargs="+", default=TABLE_NAMES)
    parser.add_argument("--mechanisms", nargs="+", choices=MECHANISMS, default=MECHANISMS)
    parser.add_argument("--methods", nargs="+", choices=IMPUTERS, default=list(IMPUTERS))
    parser.add_argument("--rows", type=int, default=2_500)
    parser.add_argument("--sizes", nargs="+", type=int, default=[25_000, 50_000, 100_000])
    parser.add_argument("--seed", type=int, default=100)
    arguments = parser.parse_args()
    print(describe_hardware())
    # A first call imports the libraries, which must be loaded for the thread limit to apply.
    measure_imputers(mask_table(generate_panel(0).head(100), "random", 0), IMPUTERS)
    with threadpool_limits(1):
        for part in arguments.parts:
            comparisons[part](arguments)


if __name__ == "__main__":
    main()
