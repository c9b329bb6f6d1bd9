"""Checking that a model with custom code predicts from its own directory alone, before it is handed over."""

import os
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Sequence
from pathlib import Path
from types import FrameType
from typing import Any

from foldwise import PACKAGE_DIRECTORY
from foldwise.errors import InputError
from foldwise.pipeline.user_code import find_user_modules, is_library_path
from foldwise.serving.bundled_code import INTERPRETER_FLAGS
from foldwise.serving.metadata import CODE_DIRECTORY
from foldwise.serving.persistence import load_model

PICKLED_CODE_FILE_NAME = "<dynamic-code>"  # set by cloudpickle
RUN_CHECK = (
    f"import sys; sys.path.insert(0, sys.argv.pop(1)); from {__name__} import run_check; run_check(*sys.argv[1:])"
)


def check_self_contained(model_directory: Path, *, source_directories: Sequence[Path]) -> None:
    """Load the model in a new process and an empty working directory, and predict its synthetic rows.

    Raises
    ------
    InputError
        If that fails, imports a user's module that is not bundled, or reads a file in `source_directories`.
    """
    model_directory = model_directory.resolve()
    command = [sys.executable, INTERPRETER_FLAGS, "-c", RUN_CHECK, str(model_directory / CODE_DIRECTORY)]
    with tempfile.TemporaryDirectory(dir=model_directory.parent) as working_directory:
        problem_path = Path(working_directory, "problem.txt")
        command += map(str, [model_directory, problem_path, *source_directories])
        process = subprocess.run(command, cwd=working_directory, check=False)
        if process.returncode == 0:
            return
        problem = problem_path.read_text(encoding="utf-8") if problem_path.exists() else f"status {process.returncode}"
    problem = problem.replace(f"{model_directory / CODE_DIRECTORY}{os.sep}", "")
    raise InputError(
        f"The model cannot predict from its own directory: {problem}. Only the source files that a custom step imports "
        "are bundled. Read other files in `fit` and keep their content in an attribute; or, for a step that the config "
        'names by import path, list them in its module, as in `__bundled_files__ = ["rates.csv"]`, and open them '
        "relative to `__file__`."
    )


class FileAccessRecorder:
    """An audit hook that records the files outside the model that the user's code opens for reading.

    A file counts if it is in one of `source_directories`, or beside the module of the code that opens it.
    """

    def __init__(self, model_directory: Path, source_directories: Sequence[Path]) -> None:
        self._model_directory = model_directory
        self._source_directories = source_directories
        self._accesses: set[tuple[Path, tuple[str, ...]]] = set()

    def __call__(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or isinstance(arguments[0], int) or arguments[2] & os.O_WRONLY:
            return
        caller_files = tuple(_get_source_name(frame) for frame, _ in traceback.walk_stack(sys._getframe(1)))
        self._accesses.add((Path(os.fsdecode(arguments[0])).absolute(), caller_files))

    def list_external_files(self) -> list[Path]:
        """Return the recorded files that the model would lack on another machine."""
        external_files = set()
        for path, caller_files in list(self._accesses):
            user_file = _find_user_caller(caller_files)
            if user_file is None or not path.is_file() or is_library_path(path):
                continue
            directories = [*self._source_directories, user_file.parent]
            is_external = not path.resolve().is_relative_to(self._model_directory.parent)
            if is_external and any(path.is_relative_to(directory) for directory in directories):
                external_files.add(path)
        return sorted(external_files)


def _get_source_name(frame: FrameType) -> str:
    """Return the file of a frame's code. Code that was pickled by value has at most its original module's file."""
    if frame.f_code.co_filename != PICKLED_CODE_FILE_NAME:
        return frame.f_code.co_filename
    return str(frame.f_globals.get("__file__") or Path(PICKLED_CODE_FILE_NAME).absolute())


def _find_user_caller(caller_files: Sequence[str]) -> Path | None:
    """Return the innermost of `caller_files` that is the user's, unless an import is in progress within it."""
    for file_name in caller_files:
        if file_name.startswith("<frozen importlib"):
            return None
        path = Path(file_name)
        if path.is_absolute() and not path.is_relative_to(PACKAGE_DIRECTORY) and not is_library_path(path):
            return path
    return None


def _find_problem(model_directory: Path, source_directories: Sequence[Path]) -> str | None:
    recorder = FileAccessRecorder(model_directory, source_directories)
    sys.addaudithook(recorder)
    initial_names = set(sys.modules)
    try:
        model = load_model(model_directory)
        model.predict(model.synthetic_rows)
    except Exception as error:
        traceback.print_exc()
        return f"{type(error).__name__}: {error}".rstrip(".")
    for name in sorted(sys.modules.keys() - initial_names):
        for path in filter(Path.is_file, find_user_modules(name).values()):
            if not path.is_relative_to(model_directory):
                return f"it imports {path}"
    external_files = recorder.list_external_files()
    return f"it reads {external_files[0]}" if external_files else None


def run_check(model_directory: str, problem_path: str, *source_directories: str) -> None:
    """Run the subprocess of `check_self_contained`. On a problem, write it to `problem_path` and exit with status 1."""
    problem = _find_problem(Path(model_directory), [Path(directory) for directory in source_directories])
    if problem:
        Path(problem_path).write_text(problem, encoding="utf-8")
        sys.exit(1)
