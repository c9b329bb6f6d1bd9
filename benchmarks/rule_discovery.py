"""Measure the coverage, the accuracy and the false discovery rate of rule discovery.

Usage: python benchmarks/rule_discovery.py DATA_DIRECTORY [--first-seed N] [--parts coverage accuracy ...]
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd

from foldwise.config.data import DataConfig
from foldwise.config.loading import read_config_file
from foldwise.data.imputation import apply_rules
from foldwise.data.imputation_rules import compile_rule
from foldwise.data.joins.loading import load_training_tables
from foldwise.features.schema import FeatureSchema
from foldwise.imputation.rules.discovery import discover_rules

TELCO_CONFIG_PATH = Path(__file__).parents[1] / "config" / "config.yaml"
MISSING_MARKERS = {"bank": ["unknown"], "thyroid": ["?"], "adult": ["?"], "ames": ["NA"]}
SPLIT_COUNT = 5
TEST_FRACTION = 0.25
MASKED_FRACTION = 0.2
INDEPENDENT_TABLE_COUNT = 300


def load_telco(data_directory: Path):
    """Return the config of the telco project and its merged training table, without the target and the id."""
    raw_config = read_config_file(TELCO_CONFIG_PATH)
    config = DataConfig.model_validate({key: raw_config[key] for key in raw_config.keys() & DataConfig.model_fields})
    merged = load_training_tables(config, data_directory / "telco")
    return config, merged, merged.frame.drop(columns=[config.target, config.id], errors="ignore")


def load_table(data_directory: Path, name: str) -> pd.DataFrame:
    """Return all columns of a data set."""
    if name == "telco":
        return load_telco(data_directory)[2]
    [path] = (data_directory / name).glob("*.csv")
    return pd.read_csv(
        path,
        sep=";" if name == "bank" else ",",
        skipinitialspace=True,
        keep_default_na=False,
        na_values=["", *MISSING_MARKERS.get(name, [])],
    )


def measure_coverage(data_directory: Path, seed: int) -> None:
    """Print the share of the values imputed by the telco config's `fills` that discovered rules impute too."""
    config, merged, frame = load_telco(data_directory)
    expected = frame.copy()
    apply_rules(expected, [compile_rule(rule, merged.columns, frame) for rule in config.fills])
    for title, names in (("all columns", list(frame)), ("features", [n for n in frame if n not in config.drop])):
        schema = FeatureSchema.from_frame(frame[names])
        matrix = schema.to_matrix(frame[names])
        expected_matrix = schema.to_matrix(expected[names])
        rules = discover_rules(matrix, schema, embed=True, random_state=seed)
        actual_matrix = rules.apply(matrix)
        is_expected = np.isnan(matrix) & expected[names].notna().to_numpy()
        coverage = np.isclose(actual_matrix, expected_matrix)[is_expected].mean()
        imputed_count = np.isnan(matrix).sum() - np.isnan(actual_matrix).sum()
        print(
            f"telco, {title}: {len(rules.entries)} rules impute {imputed_count:,} values, and the same value in "
            f"{coverage:.1%} of the {is_expected.sum():,} that the config's rules impute"
        )


def measure_accuracy(data_directory: Path, first_seed: int) -> None:
    """Print how often rules from the training rows restore masked test values, to a relative error of 1e-6."""
    print("| table | embed | rules | masked values imputed | correct | worst split |\n" + "| --- " * 6 + "|")
    for name in sorted(path.name for path in data_directory.iterdir() if path.is_dir()):
        frame = load_table(data_directory, name)
        schema = FeatureSchema.from_frame(frame)
        matrix = schema.to_matrix(frame)
        for embed in (False, True):
            seeds = range(first_seed, first_seed + SPLIT_COUNT)
            results = np.array([evaluate_split(matrix, schema, embed, seed) for seed in seeds])
            rule_counts, masked_counts, imputed_counts, correct_counts = results.T
            accuracies = "| |"
            if imputed_counts.any():
                worst = (correct_counts[imputed_counts > 0] / imputed_counts[imputed_counts > 0]).min()
                accuracies = f"{correct_counts.sum() / imputed_counts.sum():.2%} | {worst:.2%} |"
            imputed = f"{imputed_counts.sum():,} ({imputed_counts.sum() / masked_counts.sum():.1%})"
            print(f"| {name} | {embed} | {rule_counts.mean():.0f} | {imputed} | {accuracies}")


def evaluate_split(matrix: np.ndarray, schema: FeatureSchema, embed: bool, seed: int) -> tuple[int, int, int, int]:
    """Return the numbers of rules, and of masked, imputed and correctly imputed test values."""
    rng = np.random.default_rng(seed)
    is_test = rng.random(len(matrix)) < TEST_FRACTION
    rules = discover_rules(matrix[~is_test], schema, embed=embed, random_state=seed)
    expected = matrix[is_test]
    is_masked = (rng.random(expected.shape) < MASKED_FRACTION) & ~np.isnan(expected)
    actual = rules.apply(np.where(is_masked, np.nan, expected))[is_masked]
    is_correct = np.isclose(actual, expected[is_masked], rtol=1e-6, atol=0)
    return len(rules.entries), is_masked.sum(), np.isfinite(actual).sum(), is_correct.sum()


def generate_independent_table(row_count: int, column_count: int, rng: np.random.Generator) -> pd.DataFrame:
    """Return independent columns of mixed types, with skewed distributions, rare categories and missing values."""

    def draw_categories(count: int) -> pd.Categorical:
        return pd.Categorical(rng.choice(count, row_count, p=rng.dirichlet(np.full(count, 0.4))).astype(str))

    generators = [
        lambda: rng.normal(size=row_count),
        lambda: rng.lognormal(sigma=2, size=row_count).round(1),
        lambda: rng.poisson(rng.choice([0.05, 1, 20]), row_count),
        lambda: rng.exponential(100, row_count).round(2) * (rng.random(row_count) < 0.1),
        lambda: rng.random(row_count) < rng.choice([0.002, 0.02, 0.1, 0.5]),
        lambda: draw_categories(rng.choice([3, 8])),
        lambda: draw_categories(rng.choice([40, 400])),
        lambda: pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(500, size=row_count), unit="D"),
    ]
    frame = pd.DataFrame({f"c{index}": generators[rng.integers(len(generators))]() for index in range(column_count)})
    return frame.mask(rng.random(frame.shape) < rng.choice([0, 0.1, 0.4]))


def measure_false_discoveries(first_seed: int) -> None:
    """Print the share of tables of independent columns in which a rule is found."""
    false_discovery_count = 0
    for index in range(INDEPENDENT_TABLE_COUNT):
        rng = np.random.default_rng([first_seed, index])
        frame = generate_independent_table(rng.choice([60, 200, 1000, 5000]), rng.choice([3, 10, 30]), rng)
        schema = FeatureSchema.from_frame(frame)
        rules = discover_rules(schema.to_matrix(frame), schema, embed=True, random_state=index)
        false_discovery_count += bool(rules.entries)
    print(f"independent columns: a rule in {false_discovery_count} of {INDEPENDENT_TABLE_COUNT} tables")


def measure_time(data_directory: Path, seed: int) -> None:
    """Print the CPU time of discovery on telco and on generated tables."""
    rng = np.random.default_rng(seed)
    shapes = [(2500, 12), (100_000, 50), (300, 2000)]
    for frame in (load_table(data_directory, "telco"), *(generate_independent_table(*shape, rng) for shape in shapes)):
        schema = FeatureSchema.from_frame(frame)
        matrix = schema.to_matrix(frame)
        start_time = time.process_time()
        discover_rules(matrix, schema, embed=True, random_state=seed)
        print(f"{len(frame):,} rows x {frame.shape[1]:,} columns: {time.process_time() - start_time:.2f} s")


def main() -> None:
    """Run the selected measurements."""
    measurements = {
        "coverage": measure_coverage,
        "accuracy": measure_accuracy,
        "independent": lambda _, seed: measure_false_discoveries(seed),
        "time": measure_time,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path)
    parser.add_argument("--first-seed", type=int, default=200, help="the thresholds were chosen on seeds below 200")
    parser.add_argument("--parts", nargs="+", choices=measurements, default=list(measurements))
    arguments = parser.parse_args()
    for part in arguments.parts:
        measurements[part](arguments.data_directory, arguments.first_seed)


if __name__ == "__main__":
    main()
