"""Writing a project directory that uses the installed workflow."""

import os
import re
import shlex
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from foldwise import BUNDLE_DIRECTORY
from foldwise.config.schema import Config, load_config
from foldwise.errors import AmbiguousInputError, InputError
from foldwise.tasks.registry import get_task
from foldwise.utils.files import write_bytes
lazy from foldwise.tasks.inference import infer_task
lazy from foldwise.validation.description import describe_data

CONFIG_FILE = "config/config.yaml"
SKELETON_FILES = ("Snakefile", "profiles/default/config.yaml", "profiles/slurm/config.yaml")
EXAMPLE_CONFIG_FILES = (CONFIG_FILE, "config/full.yaml", "config/benchmark.yaml")
FORCE_HINT = ", or add --force"
CONFIG_TEMPLATE = """\
# Edit, then run `snakemake --cores 8` again: only what changed is rerun. `foldwise keys` lists every key.

{data}
# columns: {{size: {{type: ordered, levels: [S, M, L]}}, zip: category}}  # override an inferred type
# tables: [{{file: regions.csv, key: zip}}]  # join more tables
# sample_weight: exposure  # weight the rows in fitting and scoring
# The validation scheme is measured. These keys overrule it, and `false` turns either off.
# group_by: person  # keep each person's rows on one side of every split
# time_by: date  # always test on later rows

# The grid. A component is a method's name, or {{name: knn10, method: knn, k: 10}}.
# `only` crosses a component with a subset of the others; remove it to try every combination.
{grid}
metric: {metric}  # or {alternative_metrics}
# folds: 5  # with neither this nor `repeats`, the table's size decides
# repeats: 3
# tune: {{trials: 20}}  # search for each model's hyperparameters
"""


def read_bundled_files(names: Iterable[str]) -> dict[str, bytes]:
    """Return the content of these files of the installed workflow, by their paths in a project."""
    return {name: (BUNDLE_DIRECTORY / name).read_bytes() for name in names}


def check_no_overwrite(directory: Path, names: Iterable[str], *, hint: str = "") -> None:
    """Raise `InputError` if `directory` has any of `names`. The message ends with `hint`."""
    existing_names = [name for name in names if (directory / name).exists()]
    if existing_names:
        raise InputError(f"{directory} already has {', '.join(existing_names)}. Choose another directory{hint}.")


def write_files(directory: Path, files: Mapping[str, bytes]) -> None:
    """Write each content to its relative path in `directory`."""
    for name, content in files.items():
        write_bytes(directory / name, content)


def get_experiment_name(directory: Path) -> str:
    """Return the default name of a project's MLflow experiment: that of its directory."""
    return re.sub(r"[^\w .-]", "_", directory.name) or "foldwise"


def format_yaml(config: dict[str, Any]) -> str:
    """Format config keys with one line each, and short lists inline."""
    has_lists = any(isinstance(value, list) for value in config.values())
    flow_style = None if has_lists else False
    return yaml.safe_dump(config, sort_keys=False, allow_unicode=True, default_flow_style=flow_style, width=120)


def _format_next_steps(directory: Path) -> str:
    commands = f"  cd {shlex.quote(str(directory))}\n  snakemake --cores 8    (or: foldwise run)"
    return f"Wrote {directory / CONFIG_FILE}. Next:\n{commands}"


def create_example_project(directory: Path, *, force: bool = False) -> str:
    """Write the telco example to `directory`, and return the text to print."""
    files = read_bundled_files([*SKELETON_FILES, *EXAMPLE_CONFIG_FILES])
    if not force:
        check_no_overwrite(directory, files, hint=FORCE_HINT)
    write_files(directory, files)
    return f"The telco example runs on generated data until you set data_dir.\n{_format_next_steps(directory)}"


def format_lists(lists: Mapping[str, list[Any]]) -> str:
    """Format config keys whose values are lists, with one line per item."""
    lines = []
    for key, items in lists.items():
        lines.append(f"{key}:")
        for item in items:
            inline_list = yaml.safe_dump(
                [item], sort_keys=False, allow_unicode=True, default_flow_style=True, width=sys.maxsize
            ).strip()
            lines.append(f"  - {inline_list.removeprefix('[').removesuffix(']')}")
    return "\n".join(lines) + "\n"


def _render_config(raw_config: dict[str, Any], config: Config) -> str:
    defaults = get_task(config.task).defaults
    return CONFIG_TEMPLATE.format(
        data=format_yaml(raw_config),
        grid=format_lists(defaults.default_grid),
        metric=config.metric,
        alternative_metrics=", ".join(defaults.alternative_metrics),
    )


def _format_data_directory(data_directory: Path, project_directory: Path) -> str:
    """Data inside the project moves with it, and data elsewhere stays where it is."""
    if data_directory.is_relative_to(project_directory):
        return str(data_directory.relative_to(project_directory))
    return str(data_directory)


def create_project(
    directory: Path,
    data_path: Path,
    options: Mapping[str, object],
    *,
    predict_path: Path | None = None,
    force: bool = False,
) -> str:
    """Write a project on the user's data.

    Parameters
    ----------
    directory : Path
        The project directory.
    data_path : Path
        The training table. It is not copied.
    options : mapping
        Config keys, with at least `target`. Without `task`, the task is inferred from the target.
    predict_path : Path, optional
        The rows to predict.
    force : bool
        Whether to overwrite an existing Snakefile, profiles and config.

    Returns
    -------
    str
        The text to print: the inferred schema, and the next commands.
    """
    if not force:
        check_no_overwrite(directory, [*SKELETON_FILES, CONFIG_FILE], hint=FORCE_HINT)
    data_directory = data_path.absolute().parent.resolve()
    raw_config: dict[str, Any] = {
        "data_dir": _format_data_directory(data_directory, directory.resolve()),
        "train": data_path.name,
    }
    if predict_path is not None:
        raw_config["predict"] = os.path.relpath(predict_path.resolve(), data_directory)
    raw_config.update(options, experiment=get_experiment_name(directory.resolve()))
    if "task" not in raw_config:
        with suppress(AmbiguousInputError):  # `describe_data` raises it again
            raw_config["task"] = infer_task(load_config(raw_config), data_directory)
    config = load_config(raw_config)
    files = read_bundled_files(SKELETON_FILES) | {CONFIG_FILE: _render_config(raw_config, config).encode()}
    try:
        description = describe_data(config, data_directory)
    except AmbiguousInputError as error:
        # The key that resolves the ambiguity has no command-line option, so the user needs a config to set it in.
        write_files(directory, files)
        next_steps = _format_next_steps(directory)
        raise InputError(f"{error}\nThe project was written anyway, so that you can set it.\n{next_steps}") from None
    write_files(directory, files)
    task_note = get_task(config.task).defaults.note
    if task_note:
        description += f"\n{task_note}"
    return f"{description}\n\n{_format_next_steps(directory)}"
