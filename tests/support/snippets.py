"""The load snippet in the description of a registered model or of a version."""

import os
import re
import subprocess
import sys
from pathlib import Path

import yaml


def extract_load_snippet(description):
    [snippet] = re.findall(r"```python\n(.*?)\n```", description, re.DOTALL)
    return snippet


def run_load_snippet(description, working_directory):
    """Run the snippet word for word in a new process that has no MLflow settings. Return the loaded model's UUID."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("MLFLOW_")}
    process = subprocess.run(
        [sys.executable, "-c", f"{extract_load_snippet(description)}\nprint(model.metadata.model_uuid)"],
        cwd=working_directory,
        env=environment | {"MLFLOW_DISABLE_TELEMETRY": "true"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert process.returncode == 0, process.stderr
    return process.stdout.strip()


def get_model_uuid(client, run_id, download_directory):
    path = Path(client.download_artifacts(run_id, "model/MLmodel", str(download_directory)))
    return yaml.safe_load(path.read_text())["model_uuid"]
