"""The subprocess in which a model's bundled code predicts a labelled batch, for `foldwise.serving.scored_batch`.

It pickles the fields of a `ScoredBatch`, of which none is a class of foldwise. Formats 1 and 2 have no function for
that, so their fields are collected here. This script may run under the earlier Python that saved the model, so it
imports only the standard library and uses no syntax newer than Python 3.12.
"""

import json
import pickle
import sys
from pathlib import Path
from pkgutil import resolve_name
from typing import Any


def _collect_common_fields(model: Any, rows: Any, y_score: Any, y_pred: Any) -> dict[str, Any]:
    config = model.recipe.config
    return {
        "target_name": config.target,
        "id_column": config.id,
        "ids": rows.ids,
        "features": rows.features,
        "y_score": y_score,
        "y_pred": y_pred,
    }


def _score_format_1(directory: Path, path: Path, options: dict[str, Any], tables: dict[str, str]) -> dict[str, Any]:
    """Such a model is a classifier that reads no labels, and that does not store its metric."""
    model = resolve_name("foldwise.final.model:open_model")(directory)
    recipe = model.recipe
    file_class = resolve_name("foldwise.config.data:File")
    if path.is_dir():
        rows = recipe.from_folder(path, file_class.model_validate(recipe.config.train.model_dump() | options))
    else:
        rows = recipe.from_file(path, file_class.model_validate({"file": path.name} | options))
    fields = _collect_common_fields(model, rows, *model.decide(rows.features))
    return fields | {"task_name": "classification", "output_names": recipe.classes}


def _score_format_2(directory: Path, path: Path, options: dict[str, Any], tables: dict[str, str]) -> dict[str, Any]:
    model = resolve_name("foldwise.final.model:open_model")(directory)
    rows = resolve_name("foldwise.final.batch:Batch")(path, options, tables).read(model.recipe, labelled=True)
    fields = _collect_common_fields(model, rows, *model.decide(rows.table()))
    return fields | {
        "task_name": model.task.name,
        "output_names": model.task.outputs,
        "auxiliary": rows.extras,
        "metric_name": model.metric.name,
        "costs": model.metric.function.__self__.matrix if model.metric.name == "cost" else None,
        "group_column": model.people_column,
        "time_column": model.recipe.config.time_by or None,
    }


def _score_later_format(directory: Path, path: Path, options: dict[str, Any], tables: dict[str, str]) -> dict[str, Any]:
    fields: dict[str, Any] = resolve_name("foldwise.serving.scored_batch:collect_fields")(
        directory, path, options, tables
    )
    return fields


def write_fields(code_directory: str, request_json: str, output_path: str) -> None:
    """Predict the batch that `request_json` describes, and pickle the result to `output_path`."""
    sys.path.insert(0, code_directory)
    request = json.loads(request_json)
    score_batch = {1: _score_format_1, 2: _score_format_2}.get(request["format_version"], _score_later_format)
    try:
        fields = score_batch(Path(code_directory).parent, Path(request["path"]), request["options"], request["tables"])
    except (resolve_name("foldwise.errors:InputError"), OSError) as error:
        sys.exit(str(error))
    Path(output_path).write_bytes(pickle.dumps(fields))


if __name__ == "__main__":
    write_fields(*sys.argv[1:])
