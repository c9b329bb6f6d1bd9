"""Run one round of one half's race, on the folds that are fitted so far."""

import functools
from collections.abc import Iterator

import numpy as np

from foldwise.config.objective import Objective
from foldwise.errors import Failure
from foldwise.execution.jobs import Job
from foldwise.model_selection.folds import Folds
from foldwise.model_selection.training import FoldResult
from foldwise.racing.elimination import Eliminator, Entrant, can_stop_after
from foldwise.racing.state import NOT_FITTED, HalfRace
from foldwise.utils.serialization import load_pickle


def load_outputs(job: Job, pipeline_name: str) -> list[list[FoldResult] | Failure]:
    """Read a pipeline's outputs of `train` so far."""
    fit_count = int(job.wildcards["fold"])
    start = job.params["pipeline_names"].index(pipeline_name) * fit_count
    return list(map(load_pickle, job.input["fold_results"][start : start + fit_count]))


def has_failed(job: Job, pipeline_name: str) -> bool:
    return any(isinstance(output, Failure) and output != NOT_FITTED for output in load_outputs(job, pipeline_name))


def load_entrants(job: Job, previous: HalfRace) -> Iterator[tuple[str, Entrant]]:
    """Yield each pipeline that has neither failed nor been eliminated, with the first repeat's fit of each job."""
    for name, summaries_path in zip(job.params["pipeline_names"], job.input["summaries"], strict=True):
        if name in previous.eliminations:
            continue
        outputs = load_outputs(job, name)
        fits = [output[0] for output in outputs if not isinstance(output, Failure)]
        if len(fits) == len(outputs):
            first_fit = fits[0].with_preprocessing(load_pickle(summaries_path)[0])
            yield name, Entrant(np.concatenate([fit.y_score for fit in fits]), first_fit.stores_rows)


def run_round(job: Job, previous: HalfRace) -> HalfRace:
    fit_count = int(job.wildcards["fold"])
    if fit_count == job.params["job_count"]:
        return previous.revoke_eliminations(functools.cache(functools.partial(has_failed, job)))
    folds: Folds = load_pickle(job.input["folds"])
    if not can_stop_after(folds, fit_count):
        return previous
    eliminator = Eliminator(
        folds,
        metric=folds.task.scorer.create_metric(Objective.from_dict(job.params["objective"])),
        strategy=job.params["strategy"],
        max_size=job.params["ensemble_size"],
        tune_decisions=job.params["tune_decisions"],
        allow_training_rows=job.params["allow_training_rows"],
        margin=job.params["margin"],
        seed=job.params["seed"],
    )
    entrants = dict(load_entrants(job, previous))
    eliminations = eliminator.find_eliminations(entrants, half_index=int(job.wildcards["half"]), fit_count=fit_count)
    return HalfRace(eliminations=previous.eliminations | eliminations)


def main(job: Job) -> None:
    previous = HalfRace.read(job.input["previous"][0]) if job.input["previous"] else HalfRace()
    run_round(job, previous).write(job.output["state"])
