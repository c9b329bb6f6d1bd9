"""`foldwise.compare`: the workflow on a DataFrame."""

import os
import subprocess
import sys
import tempfile
from collections import deque
from numbers import Integral
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.utils._param_validation import Interval, InvalidParameterError, StrOptions, validate_parameter_constraints

from foldwise.api.arguments import FRAMES_DIRECTORY, convert_components, convert_tables, convert_to_yaml_value
from foldwise.api.config_file import is_written_by_compare, write_config
from foldwise.api.frames import write_frames
from foldwise.api.study import Study
from foldwise.config.axes import AXIS_CONFIG_KEYS
from foldwise.config.data import DataConfig
from foldwise.config.schema import load_config
from foldwise.errors import InputError
from foldwise.execution.lock import lock_project
from foldwise.execution.run_error import clear_run_error, read_run_error
from foldwise.pipeline.grid import Grid
from foldwise.pipeline.serialization import delete_unused_estimators
from foldwise.project import (
    CONFIG_FILE,
    SKELETON_FILES,
    check_no_overwrite,
    get_experiment_name,
    read_bundled_files,
    write_files,
)
from foldwise.tasks.base import TaskName
from foldwise.tasks.inference import infer_task
from foldwise.tasks.registry import get_task
from foldwise.tracking.uris import resolve_environment_uris

ERROR_CONTEXT_LINE_COUNT = 20


def compare(
    frame: pd.DataFrame | Path | str,
    target: Any,
    folder: Path | str = "foldwise-study",
    *,
    cores: int | None = None,
    progress: bool = True,
    **config: Any,
) -> Study:
    """Compare imputers × resamplers × models on shared folds, and fit the best model.

    This writes an ordinary project and runs its workflow, so a second call reruns only what has changed.

    Parameters
    ----------
    frame : DataFrame, Path or str
        The training table, or the path of its file. A named index without duplicates is the `id`.
    target : str
        The column to predict.
    folder : Path or str, default="foldwise-study"
        The project directory. It must not hold a project that `compare` did not write.
    cores : int, optional
        The number of parallel jobs. The default is all cores.
    progress : bool, default=True
        Whether to print the workflow's progress.
    **config
        Any keys of the config, such as `imputers`, `models` or `metric`. `foldwise keys` lists them. A DataFrame can
        stand wherever a file does, and an estimator wherever a method does.

    Returns
    -------
    Study
        The verdict, the leaderboard and the final model.

    Raises
    ------
    foldwise.errors.InputError
        If an argument, the config or the data is invalid, if the call would discard an edit of the project's config
        file, or if the workflow fails.

    See Also
    --------
    Study : Open the results of a project that has already run.
    impute : Fill the missing values of a table, without a target.

    Examples
    --------
    >>> import foldwise
    >>> from sklearn.datasets import load_iris
    >>> frame = load_iris(as_frame=True).frame
    >>> study = foldwise.compare(
    ...     frame, target="target", folder="iris", imputers=["mean"], resamplers=["none"], models=["logistic"],
    ...     folds=3, progress=False,
    ... )
    >>> study.verdict["recommended"]
    'mean/none/logistic'
    >>> study.model.predict(frame.head(2))
    array([0, 0])
    """
    _validate_arguments(folder, cores, progress)
    directory = Path(folder).expanduser().resolve()
    if not is_written_by_compare(directory):
        check_no_overwrite(directory, [*SKELETON_FILES, CONFIG_FILE, FRAMES_DIRECTORY])
    if isinstance(frame, pd.DataFrame) and frame.index.name and frame.index.is_unique:
        config.setdefault("id", frame.index.name)
    config, frames = convert_tables({"train": frame, "target": target, **config})
    config.setdefault("experiment", get_experiment_name(directory))
    for key in config.keys() & AXIS_CONFIG_KEYS:
        config[key] = convert_components(config[key])
    config = convert_to_yaml_value(config, directory)
    if "task" not in config:
        config["task"] = _infer_task_from_frames(config, frames)
        if progress:
            task_note = get_task(config["task"]).defaults.note
            print(f"The task is {config['task']}; `task=` sets another. {task_note}".rstrip())
    Grid(load_config(config))  # raises for an invalid config, before an earlier one is replaced
    _write_project(directory, config, frames)
    _run_workflow(directory, cores=cores, progress=progress)
    delete_unused_estimators(directory)
    return Study(directory)


def _validate_arguments(folder: object, cores: object, progress: object) -> None:
    """Check the arguments that are not config keys, since the config's schema does not see them."""
    constraints = {
        "folder": [str, os.PathLike],
        "cores": [Interval(Integral, 1, None, closed="left"), StrOptions({"all"}), None],
        "progress": ["boolean"],
    }
    try:
        validate_parameter_constraints(constraints, {"folder": folder, "cores": cores, "progress": progress}, "compare")
    except InvalidParameterError as error:
        raise InputError(str(error)) from None


def _infer_task_from_frames(config: dict[str, Any], frames: dict[str, pd.DataFrame]) -> TaskName:
    """Infer the task from the target as the workflow will read it, which is from the frames' files."""
    data_config = load_config({key: value for key, value in config.items() if key in DataConfig.model_fields})
    with tempfile.TemporaryDirectory() as temporary_directory:
        write_frames(Path(temporary_directory), frames)
        return infer_task(data_config, Path(temporary_directory))


def _write_project(directory: Path, config: dict[str, Any], frames: dict[str, pd.DataFrame]) -> None:
    """Replace the config and the frames. A Snakefile or profile that exists is kept."""
    with lock_project(directory):
        write_config(directory, config)
        files = read_bundled_files(name for name in SKELETON_FILES if not (directory / name).exists())
        write_files(directory, files)
        write_frames(directory, frames)
        clear_run_error(directory)


def _run_workflow(directory: Path, *, cores: int | None, progress: bool) -> None:
    command = [sys.executable, "-m", "snakemake", "--cores", str(cores or "all")]
    last_lines: deque[str] = deque(maxlen=ERROR_CONTEXT_LINE_COUNT)
    with subprocess.Popen(
        command,
        cwd=directory,
        env=os.environ | resolve_environment_uris(),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        assert process.stdout is not None
        try:
            for line in process.stdout:
                last_lines.append(line)
                if progress and not line.startswith("Using workflow specific profile"):
                    print(line, end="", flush=True)
        except KeyboardInterrupt:
            process.terminate()
            process.communicate()
            raise
    if process.returncode != 0:
        raise InputError(read_run_error(directory) or "".join(last_lines).strip())
