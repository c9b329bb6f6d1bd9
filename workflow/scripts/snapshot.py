"""Encrypt the scored rows and all out-of-fold predictions, with which later runs are compared."""

from collections.abc import Iterator

from foldwise.config.objective import Objective
from foldwise.data.dataset import Dataset
from foldwise.diff.archive import write_snapshot
from foldwise.diff.row_keys import derive_row_key
from foldwise.diff.snapshot import FINAL_MODEL, describe_run, select_scored_rows
from foldwise.execution.jobs import Job
from foldwise.model_selection.folds import Folds
from foldwise.model_selection.results import PipelineResult
from foldwise.postprocessing.predictions import Predictions
from foldwise.utils.files import write_bytes
from foldwise.utils.serialization import load_pickle


def load_predictions(job: Job, folds: Folds) -> Iterator[tuple[str, list[Predictions]]]:
    yield FINAL_MODEL, load_pickle(job.input["selection"]).sorted_predictions
    for result_path, out_of_fold_path in zip(job.input["results"], job.input["out_of_fold"], strict=True):
        result = PipelineResult.read(result_path)
        if result.is_ok:
            yield result.pipeline_name, folds.sort_predictions(load_pickle(out_of_fold_path).predict_repeats(folds))


def main(job: Job) -> None:
    dataset: Dataset = load_pickle(job.input["dataset"])
    folds: Folds = load_pickle(job.input["folds"])
    header = describe_run(
        dataset,
        folds,
        objective=Objective.from_dict(job.params["objective"]),
        tune_decisions=job.params["tune_decisions"],
        margin=job.params["margin"],
    )
    key = derive_row_key(dataset, folds.task)
    rows = select_scored_rows(dataset, folds)
    write_snapshot(job.output["snapshot"], header, rows, load_predictions(job, folds), key=key)
    write_bytes(job.output["row_key"], key.encode())
