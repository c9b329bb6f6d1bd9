"""The layout of a saved model's directory, and the metadata in its `MLmodel` file."""

import json
from dataclasses import dataclass
from pathlib import Path

import yaml

from foldwise import paths
from foldwise.errors import InputError
from foldwise.utils.hashing import hash_file

MODEL_FILE = Path("data/model.pkl")
METADATA_FILE = Path("MLmodel")
CODE_DIRECTORY = Path("code")
REQUIREMENTS_FILE = Path("requirements.txt")
# Only a model with bytecode has this file: the libraries of the commands, which must run under its own Python.
COMMAND_REQUIREMENTS_FILE = Path("command_requirements.txt")
EXPLAIN_PARAM = "explain"
PROBABILITY_PREFIX = "p_"


@dataclass(frozen=True, kw_only=True)
class ModelMetadata:
    """What can be known of a saved model of any format without unpickling it.

    Attributes
    ----------
    format_version : int
        The format that the model was saved in.
    model_id : str
        A hash that identifies the fitted model. In format 1 it is that of the model's file.
    python_version : str
        The major and minor version of the Python that saved it, such as "3.15".
    loader_module : str
        The module of its bundled code that has `_load_pyfunc`.
    has_custom_code : bool
        Whether it runs modules or notebook code of the user's. Formats 1 and 2 do not record this.
    input_columns : dict of str to str
        The required columns, each with a description of its values. Empty in format 1.
    class_names : list of str
        The classes as text, in the order of the probability columns. Empty for a regressor.
    class_labels : list
        The same classes in the type that the training target had.
    """

    format_version: int
    model_id: str
    python_version: str
    loader_module: str
    has_custom_code: bool = False
    input_columns: dict[str, str]
    class_names: list[str]
    class_labels: list[object]


def check_model_directory(directory: Path) -> None:
    """Raise `InputError` unless `directory` holds a complete saved model."""
    if not (directory / MODEL_FILE).is_file():
        message = f"There is no model in {directory}. Run `snakemake --cores 8 predict` in the project directory."
        stale_directory = directory.parent / paths.STALE_DIRECTORY.name / directory.name
        if (stale_directory / MODEL_FILE).is_file():
            message += f" The model from before the last change is in {stale_directory}."
        raise InputError(message)
    for required_path in (CODE_DIRECTORY / "foldwise", METADATA_FILE):
        if not (directory / required_path).exists():
            raise InputError(
                f"{directory} lacks `{required_path}`, which is needed to run the model. Copy the model's whole "
                "directory."
            )


def read_model_metadata(directory: Path) -> ModelMetadata:
    """Read the `MLmodel` file of the saved model in `directory`."""
    check_model_directory(directory)
    content = yaml.safe_load((directory / METADATA_FILE).read_text(encoding="utf-8"))
    flavor = content["flavors"]["python_function"]
    metadata = content["metadata"]
    # Earlier formats list the classes only in the signature, as the probability columns after the label.
    output_names = [output["name"] for output in json.loads(content["signature"]["outputs"])[1:]]
    probability_columns = [name for name in output_names if name.startswith(PROBABILITY_PREFIX)]
    class_names = metadata.get("classes", [name.removeprefix(PROBABILITY_PREFIX) for name in probability_columns])
    return ModelMetadata(
        format_version=metadata["foldwise_format"],
        model_id=metadata.get("foldwise_model_id") or hash_file(directory / MODEL_FILE),
        python_version=flavor["python_version"].rpartition(".")[0],
        loader_module=flavor["loader_module"],
        has_custom_code=metadata.get("custom_code", False),
        input_columns=metadata.get("columns", {}),
        class_names=class_names,
        class_labels=metadata.get("labels", class_names),
    )
