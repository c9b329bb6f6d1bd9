"""Running a saved model with the copy of foldwise that is bundled with it, so that foldwise's classes may change.

Two entry points are the same in every format, and must stay so: `foldwise.cli.main` with the commands `predict` and
`evaluate`, and `_load_pyfunc` in the loader module that `MLmodel` names, whose result has `predict(frame)`. From
format 3 on, `foldwise.serving.scored_batch.collect_fields` is a third, and `predict` takes tables and params.
"""

import os
import pickle
import pkgutil
import shutil
import subprocess
import sys
import tempfile
import threading
import warnings
import weakref
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

lazy import pandas as pd

from foldwise import PACKAGE_DIRECTORY
from foldwise.errors import InputError
from foldwise.serving.import_state import find_path_entry
from foldwise.serving.interpreter import find_interpreter
from foldwise.serving.metadata import CODE_DIRECTORY, EXPLAIN_PARAM, MODEL_FILE, read_model_metadata

# Write no bytecode into the model's directory, and put no directory of the caller's before the bundled code.
INTERPRETER_FLAGS = "-BP"
RUN_CLI = "import sys; sys.path.insert(0, sys.argv.pop(1)); from foldwise.cli import main; main()"
MODEL_PROCESS_SCRIPT = Path(__file__).with_name("model_process.py")
# The first format whose `predict` takes a mapping of tables, and params.
MIN_TABLES_FORMAT = 3


def _read_sources(package_directory: Path) -> dict[Path, bytes]:
    return {path.relative_to(package_directory): path.read_bytes() for path in package_directory.rglob("*.py")}


def can_run_in_process(model_directory: Path) -> bool:
    """Return whether the model's bundled code is the running code, and this Python can load the model.

    Custom code runs only in a process that was started for its model. Any other may have, or later import, another
    version of a module, and unpickling a notebook's class overwrites the methods of the class that it was made from.
    """
    metadata = read_model_metadata(model_directory)
    code_directory = model_directory / CODE_DIRECTORY
    bundled_package = code_directory / "foldwise"
    is_running_copy = bundled_package.samefile(PACKAGE_DIRECTORY)
    if metadata.has_custom_code and not (is_running_copy and find_path_entry(code_directory)):
        return False
    if not is_running_copy and _read_sources(bundled_package) != _read_sources(PACKAGE_DIRECTORY):
        return False
    return find_interpreter(model_directory) == sys.executable


def run_bundled_command(
    model_directory: Path, arguments: Sequence[str], *, expected_statuses: Collection[int] = (0,)
) -> subprocess.CompletedProcess[str]:
    """Run the `foldwise` command of the model's bundled code on that model.

    Parameters
    ----------
    model_directory : Path
        The saved model.
    arguments : sequence of str
        The subcommand and its arguments, without `--model`.
    expected_statuses : collection of int
        The exit statuses that are no error. Any other raises `InputError` with the command's message.
    """
    code_directory = model_directory / CODE_DIRECTORY
    python_arguments = ["-c", RUN_CLI, str(code_directory), *arguments, f"--model={model_directory}"]
    return run_bundled_python(model_directory, python_arguments, expected_statuses=expected_statuses)


def run_bundled_python(
    model_directory: Path, arguments: Sequence[str], *, expected_statuses: Collection[int] = (0,)
) -> subprocess.CompletedProcess[str]:
    """Run the model's Python with `arguments`. Any but the `expected_statuses` raises `InputError` with its message."""
    command = [find_interpreter(model_directory), INTERPRETER_FLAGS, *arguments]
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    if process.returncode not in expected_statuses:
        message = process.stderr.strip().removeprefix("Error: ")
        raise InputError(message or f"The model's bundled code exited with status {process.returncode}.")
    sys.stderr.write(process.stderr)
    return process


class BundledModel:
    """A saved model in a subprocess, since one process cannot import two versions of a package.

    It runs a temporary copy of `directory`, so a rerun of the project does not change a model that has been loaded.
    """

    def __init__(self, directory: Path) -> None:
        self.directory = directory.resolve()
        self._interpreter = find_interpreter(self.directory)
        temporary_directory = tempfile.TemporaryDirectory(prefix="foldwise-model-", delete=False)
        weakref.finalize(self, _call_in_process, os.getpid(), temporary_directory.cleanup)
        self._copy_directory = Path(temporary_directory.name, self.directory.name)
        original_inode = self.directory.stat().st_ino
        shutil.copytree(self.directory, self._copy_directory, ignore=shutil.ignore_patterns("__pycache__"))
        if self.directory.stat().st_ino != original_inode:
            raise InputError(f"The model in {self.directory} was replaced while it was being loaded. Load it again.")
        self._format_version = read_model_metadata(self._copy_directory).format_version
        self._lock = threading.Lock()
        self._start_process()

    def __reduce__(self) -> tuple[Any, ...]:
        """Let `copy.deepcopy` and process pools load the same model, for as long as this object exists."""
        return BundledModel, (self._copy_directory,)

    def predict(self, data: pd.DataFrame | dict[str, pd.DataFrame], *, explain: bool = False) -> pd.DataFrame:
        """Return each row's prediction and its probabilities or bounds, and issue the model's warnings."""
        if self._format_version < MIN_TABLES_FORMAT and (explain or isinstance(data, dict)):
            raise InputError(
                f"The model (format {self._format_version}) takes neither a mapping of tables nor the param "
                f"{EXPLAIN_PARAM!r}. Use `foldwise predict`, or train it again."
            )
        request = pickle.dumps((data, {EXPLAIN_PARAM: True} if explain else None))
        with self._lock:
            response, model_warnings = self._send_request(request)
        for message, category_paths, file_name, line_number in model_warnings:
            warnings.warn_explicit(message, _resolve_category(category_paths), file_name, line_number)
        if isinstance(response, str):
            raise InputError(response)
        return response

    def _start_process(self) -> None:
        command = [
            self._interpreter,
            INTERPRETER_FLAGS,
            str(MODEL_PROCESS_SCRIPT),
            str(self._copy_directory / CODE_DIRECTORY),
            read_model_metadata(self._copy_directory).loader_module,
            str(self._copy_directory / MODEL_FILE),
        ]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._parent_pid = os.getpid()
        self._stop_process = weakref.finalize(self, _call_in_process, os.getpid(), _kill_process, self._process)

    def _send_request(self, request: bytes) -> Any:
        """Return the response. An interrupted request ends the process, whose next response would be the wrong one."""
        if self._parent_pid != os.getpid() or self._process.poll() is not None:  # A fork must not share the pipes.
            self._stop_process()
            self._start_process()
        assert self._process.stdin is not None
        assert self._process.stdout is not None
        try:
            self._process.stdin.write(request)
            self._process.stdin.flush()
            return pickle.load(self._process.stdout)
        except EOFError, BrokenPipeError:
            status = self._process.wait()
            raise InputError(f"The process of the model in {self.directory} exited with status {status}.") from None
        except BaseException:
            self._stop_process()
            raise


def _call_in_process(pid: int, function: Callable[..., None], *arguments: object) -> None:
    """Call a finalizer only in the process `pid`, and not in its forks."""
    if os.getpid() == pid:
        function(*arguments)


def _kill_process(process: subprocess.Popen[bytes]) -> None:
    with suppress(BrokenPipeError), process:
        process.kill()


def _resolve_category(category_paths: Sequence[str]) -> type[Warning]:
    """Return the first of a warning's classes that exists here. No module but foldwise's is imported for it."""
    for category_path in category_paths:
        module_name, _, _ = category_path.partition(":")
        if module_name in sys.modules or module_name.startswith("foldwise."):
            with suppress(ImportError, AttributeError, ValueError):
                category: type[Warning] = pkgutil.resolve_name(category_path)
                return category
    return Warning
