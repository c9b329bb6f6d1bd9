"""Collect the scores with masked values and with missing columns, and write their tables and their report."""

from pathlib import Path

import numpy as np
import pandas as pd

from foldwise.comparison.leaderboard import build_leaderboard, select_scored_rows
from foldwise.config.objective import Objective
from foldwise.diagnostics.stress import select_pipeline_per_imputer
from foldwise.errors import Failure
from foldwise.execution.jobs import Job
from foldwise.io.writers import write_summary_csv
from foldwise.metrics.estimate import Estimate
from foldwise.model_selection.folds import Folds
from foldwise.model_selection.results import PipelineResult
from foldwise.report.stress_report import write_stress_report
from foldwise.utils.serialization import load_pickle


def read_score_row(path: Path, metric_name: str) -> dict[str, str | float]:
    """Read an output of the rule `hide`, whose path ends in IMPUTER/MECHANISM/PERCENT.pkl."""
    imputer_name, mechanism = path.parent.parts[-2:]
    row: dict[str, str | float] = {"mechanism": mechanism, "share": int(path.stem) / 100, "imputer": imputer_name}
    estimate: Estimate | Failure = load_pickle(path)
    if isinstance(estimate, Failure):
        return row | {metric_name: np.nan, "low": np.nan, "high": np.nan, "reason": estimate.format_reason()}
    low, high = estimate.get_bounds()
    return row | {metric_name: estimate.measured_score, "low": low, "high": high, "reason": ""}


def main(job: Job) -> None:
    folds: Folds = load_pickle(job.input["folds"])
    metric = folds.task.scorer.create_metric(Objective.from_dict(job.params["objective"]))
    is_generated = job.params["generated"]

    scores = pd.DataFrame([read_score_row(path, metric.name) for path in job.input["estimates"]])
    write_summary_csv(job.output["score_table"], scores, is_generated=is_generated)

    column_losses = load_pickle(job.input["column_losses"])
    column_table = pd.DataFrame([column_losses.to_dict()]) if isinstance(column_losses, Failure) else column_losses
    write_summary_csv(job.output["column_table"], column_table, is_generated=is_generated)

    results = [PipelineResult.read(path) for path in job.input["results"]]
    pipeline_names = list(select_pipeline_per_imputer(results, metric).values())
    leaderboard = build_leaderboard(results, metric)
    # The score of a stopped pipeline is from other rows, so its curve has no point without masking.
    ranked_scores = select_scored_rows(leaderboard)[metric.name]
    unmasked_leaderboard = leaderboard.assign(**{metric.name: ranked_scores}).loc[pipeline_names]
    write_stress_report(
        scores=scores,
        unmasked_leaderboard=unmasked_leaderboard,
        column_losses=column_losses,
        metric=metric,
        path=job.output["page"],
        assets_directory=job.output["assets"],
        is_generated=is_generated,
    )
