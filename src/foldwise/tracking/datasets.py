"""The dataset that MLflow shows for each run. It has column names, types and counts, and no values."""

import json
from pathlib import Path

lazy from mlflow.entities import Dataset, DatasetInput, InputTag

from foldwise.data.summary import DataSummary
from foldwise.tracking.provenance import Provenance
from foldwise.utils.hashing import hash_values

DIGEST_LENGTH = 8
# MLflow's names of the column types that are not strings.
MLFLOW_TYPES = {"number": "double", "boolean": "boolean", "date": "datetime"}


def build_dataset_input(provenance: Provenance, summary: DataSummary) -> DatasetInput:
    """Return a dataset with the name of the training file, and the schema and the row count of the merged table."""
    columns = [
        {"name": column.name, "type": MLFLOW_TYPES.get(column.type, "string"), "required": column.missing_count == 0}
        for column in summary.columns
    ]
    target_column = {
        "name": provenance.config["target"],
        "type": "double" if summary.class_counts is None else "string",
        "required": summary.labelled_count == summary.row_count,
    }
    schema = json.dumps({"mlflow_colspec": [*columns, target_column]})
    profile = json.dumps({"num_rows": summary.row_count, "num_labelled_rows": summary.labelled_count})
    training_file = next(iter(provenance.data_sha256))
    dataset = Dataset(
        name=Path(training_file).name,
        # MLflow keeps the first schema and profile that it gets for a name and a digest.
        digest=hash_values(provenance.data_sha256, schema, profile)[:DIGEST_LENGTH],
        source_type="local",
        source=json.dumps({"uri": training_file}),
        schema=schema,
        profile=profile,
    )
    return DatasetInput(dataset, tags=[InputTag("mlflow.data.context", "training")])
