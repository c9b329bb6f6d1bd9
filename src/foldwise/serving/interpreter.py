"""Choosing the Python interpreter that can run a saved model.

Classes and functions from a notebook are pickled as bytecode, and running another Python's bytecode crashes the
interpreter. A model without bytecode runs under any Python.
"""

import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from foldwise.errors import InputError
from foldwise.serving.metadata import COMMAND_REQUIREMENTS_FILE, REQUIREMENTS_FILE, read_model_metadata
from foldwise.serving.persistence import read_compressed_model
from foldwise.utils.pickles import contains_bytecode

# Exits with 0 if each argument, `name==version`, is installed.
CHECK_PINS = """
import sys
from importlib.metadata import version
sys.exit(any(version(name) != pinned for name, pinned in (pin.split("==") for pin in sys.argv[1:])))
"""


def _get_requirements_path(model_directory: Path) -> Path:
    """Return the file that lists the libraries of the bundled commands. Formats 1 and 2 have only one list."""
    path = model_directory / COMMAND_REQUIREMENTS_FILE
    return path if path.exists() else model_directory / REQUIREMENTS_FILE


def _has_requirements(interpreter: str, model_directory: Path) -> bool:
    requirements = _get_requirements_path(model_directory).read_text(encoding="utf-8").splitlines()
    pins = [requirement for requirement in requirements if "==" in requirement and ";" not in requirement]
    process = subprocess.run([interpreter, "-c", CHECK_PINS, *pins], capture_output=True, check=False)
    return process.returncode == 0


def find_interpreter(model_directory: Path) -> str:
    """Return this interpreter if it can run the model, or else one on PATH with the model's Python and libraries.

    Raises
    ------
    InputError
        If the model needs another Python version, and PATH has no suitable one.
    """
    required_version = read_model_metadata(model_directory).python_version
    running_version = sysconfig.get_python_version()
    if required_version == running_version:
        return sys.executable
    if not contains_bytecode(read_compressed_model(model_directory).decompress()):
        return sys.executable
    for directory in os.get_exec_path():
        interpreter = shutil.which(f"python{required_version}", path=directory)
        if interpreter and _has_requirements(interpreter, model_directory):
            return interpreter
    requirements_path = shlex.quote(str(_get_requirements_path(model_directory)))
    raise InputError(
        f"The model in {model_directory} contains notebook code as bytecode of Python {required_version}, which Python "
        f"{running_version} cannot run. Call `foldwise.compare` again to retrain it, or add to PATH a "
        f"python{required_version} that has its libraries (`pip install -r {requirements_path}`)."
    )
