"""Write the report and the model card."""

import functools
import itertools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from foldwise.comparison.leaderboard import get_best_result_per_model
from foldwise.comparison.results import ComparisonResults
from foldwise.diagnostics.verdict import Verdict
from foldwise.ensemble.explanation import merge_shards
from foldwise.ensemble.summary import ModelSummary
from foldwise.errors import Failure
from foldwise.execution.draft_inputs import load_draft_inputs
from foldwise.execution.jobs import Job
from foldwise.report.card.model_card import write_model_card
from foldwise.report.inputs import Provenance, ReportInputs
from foldwise.report.main_report import write_report
from foldwise.utils.serialization import load_pickle


def merge_outputs[Result](paths: Sequence[Path], merge: Callable[[list[Any]], Result]) -> Result | Failure:
    """Read the outputs of the shards of one result. Return the first failure among them, or else merge them."""
    shards = [load_pickle(path) for path in paths]
    failures = [shard for shard in shards if isinstance(shard, Failure)]
    return failures[0] if failures else merge(shards)


def concatenate_curve(shards: list[pd.DataFrame | None]) -> pd.DataFrame | None:
    """Return the whole learning curve of a rank, or None if it has no pipeline."""
    tables = [shard for shard in shards if shard is not None]
    return pd.concat(tables, ignore_index=True) if tables else None


def load_learning_curves(job: Job, results: ComparisonResults) -> list[pd.DataFrame | Failure | None]:
    """Read the outputs of `curve`, and add the names of their pipelines, which that rule does not know."""
    best_results = get_best_result_per_model(list(results.pipeline_results.values()), results.metric)
    paths_by_rank = itertools.batched(job.input["learning_curves"], job.params["shard_count"], strict=True)
    curves = [merge_outputs(paths, concatenate_curve) for paths in paths_by_rank]
    return [
        curve.assign(cell=best_results[rank].pipeline_name) if isinstance(curve, pd.DataFrame) else curve
        for rank, curve in enumerate(curves)
    ]


def main(job: Job) -> None:
    draft_inputs = load_draft_inputs(job)
    provenance = Provenance(
        config=job.params["config"],
        file_hashes=job.params["file_hashes"],
        skipped_pipelines=job.params["skipped_pipelines"],
    )
    inputs = ReportInputs(
        **vars(draft_inputs),
        learning_curves=load_learning_curves(job, draft_inputs.comparison_results),
        verdict=Verdict.read(job.input["verdict"]),
        model_summary=ModelSummary.read(job.input["model_summary"]),
        final_explanation=merge_outputs(
            job.input["final_explanation"], functools.partial(merge_shards, task=draft_inputs.task)
        ),
        provenance=provenance,
    )
    write_report(
        inputs, load_pickle(job.input["draft"]), path=job.output["page"], assets_directory=job.output["assets"]
    )
    write_model_card(inputs, job.output["model_card"])
