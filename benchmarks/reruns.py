"""Time the telco config's first run, then an edit of each model, its undo, `foldwise plan` and `foldwise diff`."""

import argparse
import tempfile
from pathlib import Path

import pandas as pd
import yaml
from measure import FOLDWISE, REQUESTED_CORE_COUNT, SNAKEMAKE, describe_hardware, measure_command, print_table

from foldwise.project import create_example_project

# An edit of each model that leaves its fitting time about the same.
MODEL_EDITS = {
    "logistic": {"C": 0.5},
    "random_forest": {"min_samples_leaf": 4},
    "xgboost": {"reg_lambda": 10},
    "lightgbm": {"reg_lambda": 10},
}


def time_run(project_directory: Path, config: dict[str, object]) -> float:
    """Write `config`, and return the wall time of the whole run."""
    (project_directory / "config/config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    return measure_command([SNAKEMAKE, "--cores", REQUESTED_CORE_COUNT], project_directory).seconds


def time_reruns(project_directory: Path, data_directory: Path, model_names: list[str]) -> dict[str, float]:
    """Return the wall time of each step, by title."""
    create_example_project(project_directory)
    config = yaml.safe_load((project_directory / "config/config.yaml").read_text())
    config["data_dir"] = str(data_directory / "telco")
    seconds = {"the first run": time_run(project_directory, config)}
    for model_name in model_names:
        edited_model = {"method": model_name, **MODEL_EDITS[model_name]}
        models = [edited_model if name == model_name else name for name in config["models"]]
        seconds[f"an edit of {model_name}"] = time_run(project_directory, config | {"models": models})
        seconds[f"its undo ({model_name})"] = time_run(project_directory, config)
    for arguments in (["diff"], ["plan"]):
        seconds[f"foldwise {' '.join(arguments)}"] = measure_command([FOLDWISE, *arguments], project_directory).seconds
    return seconds


def main() -> None:
    """Run the benchmark and print its table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory of the data sets")
    parser.add_argument("--models", nargs="+", choices=list(MODEL_EDITS), default=list(MODEL_EDITS))
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as temporary_directory:
        seconds = pd.Series(time_reruns(Path(temporary_directory), arguments.data.resolve(), arguments.models))
    print(describe_hardware())
    fractions = (seconds / seconds.iloc[0]).map("{:.0%}".format)
    print_table(pd.DataFrame({"seconds": seconds.round(1), "of the first run": fractions}).reset_index(names="step"))


if __name__ == "__main__":
    main()
