"""Writing and reading a saved model's pickle file."""

import pickle
import sys
from pathlib import Path

from foldwise import FORMAT_VERSION
from foldwise.errors import InputError
from foldwise.serving.metadata import CODE_DIRECTORY, MODEL_FILE, check_model_directory
from foldwise.utils.serialization import CompressedPickle, load_pickle, save_pickle
lazy from foldwise.ensemble.model import FinalModel


def save_model(model: FinalModel, path: Path) -> None:
    """Write `model` inside an envelope of built-in types, which is the same in every format."""
    compressed = CompressedPickle.from_object(model)
    save_pickle(path, {"format": FORMAT_VERSION, "model": {"content": compressed.content, "size": compressed.size}})


def read_compressed_model(directory: Path) -> CompressedPickle:
    """Open the envelope of the model in `directory`, and leave the model itself pickled."""
    try:
        stored = load_pickle(directory / MODEL_FILE)["model"]
    except (pickle.UnpicklingError, EOFError) as error:
        raise InputError(f"{directory / MODEL_FILE} cannot be read: {error}.") from None
    return CompressedPickle(content=stored["content"], size=stored["size"])


def load_model(directory: Path) -> FinalModel:
    """Load a model that this code and this Python saved, without the cost of importing MLflow.

    `foldwise.serving.bundled_code.can_run_in_process` tells whether a model is such a one.
    """
    check_model_directory(directory)
    original_path = sys.path.copy()
    sys.path.append(str(directory / CODE_DIRECTORY))  # for the user's custom modules, unless the process has its own
    try:
        model: FinalModel = read_compressed_model(directory).load_object()
    except (ImportError, pickle.UnpicklingError) as error:
        raise InputError(f"The model in {directory} cannot be loaded in this environment: {error}.") from None
    finally:
        sys.path[:] = original_path
    return model
