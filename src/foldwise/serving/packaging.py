"""Saving the final model in MLflow's format, with its code, a signature, an input example and pinned requirements."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

lazy import mlflow.pyfunc

from foldwise import FORMAT_VERSION, PACKAGE_DIRECTORY
from foldwise.ensemble.model import FinalModel
from foldwise.pipeline.dependencies import find_method_dependencies
from foldwise.pipeline.serialization import has_stored_code
from foldwise.serving.metadata import CODE_DIRECTORY, COMMAND_REQUIREMENTS_FILE, MODEL_FILE
from foldwise.serving.persistence import save_model
from foldwise.serving.requirements import find_prediction_libraries, pin_command_libraries, pin_libraries
from foldwise.serving.self_containment import check_self_contained
from foldwise.serving.signature import make_input_example, make_signature
from foldwise.utils.directories import replace_directory
from foldwise.utils.files import write_bytes

LOADER_MODULE = "foldwise.final.serving"


def _make_metadata(model: FinalModel, *, has_custom_code: bool) -> dict[str, object]:
    preprocessor = model.data_preprocessor
    return {
        "foldwise_format": FORMAT_VERSION,
        "foldwise_model_id": model.model_id,
        "custom_code": has_custom_code,
        "task": model.task.name,
        "data": "generated" if model.is_generated else "supplied",
        "classes": preprocessor.classes_,
        "labels": preprocessor.typed_classes_,
        "columns": preprocessor.describe_inputs(),
    }


def package_model(model: FinalModel, directory: Path, code_paths: Sequence[str]) -> None:
    """Save the model as an MLflow model.

    Parameters
    ----------
    model : FinalModel
        The model to save.
    directory : Path
        The directory to write. An existing one is replaced atomically, once the new one is complete.
    code_paths : sequence of str
        The import paths and stored estimators of the model's methods. The user's modules that they import are bundled.
    """
    # MLflow would otherwise copy the project's uv.lock into the model, where it overrides the pins.
    os.environ.update(MLFLOW_UV_AUTO_DETECT="false", MLFLOW_LOG_UV_FILES="false")
    dependencies = find_method_dependencies(code_paths)
    has_bytecode = any(map(has_stored_code, dependencies.stored_estimators))
    has_custom_code = has_bytecode or bool(dependencies.bundled_files)
    libraries = find_prediction_libraries(model, LOADER_MODULE) | dependencies.libraries
    with (
        replace_directory(directory) as staging_directory,
        tempfile.TemporaryDirectory(dir=staging_directory.parent) as temporary_directory,
    ):
        model_path = Path(temporary_directory) / MODEL_FILE.name
        save_model(model, model_path)
        mlflow.pyfunc.save_model(
            str(staging_directory),
            loader_module=LOADER_MODULE,
            data_path=str(model_path),
            code_paths=[str(PACKAGE_DIRECTORY)],
            signature=make_signature(model),
            input_example=make_input_example(model),
            pip_requirements=pin_libraries(libraries),
            metadata=_make_metadata(model, has_custom_code=has_custom_code),
        )
        for relative_path, source_path in dependencies.bundled_files.items():
            write_bytes(staging_directory / CODE_DIRECTORY / relative_path, source_path.read_bytes())
        if has_bytecode:
            pins = pin_command_libraries(dependencies.libraries)
            write_bytes(staging_directory / COMMAND_REQUIREMENTS_FILE, "\n".join([*pins, ""]).encode())
        if has_custom_code:
            check_self_contained(staging_directory, source_directories=[Path.cwd(), *dependencies.package_directories])
