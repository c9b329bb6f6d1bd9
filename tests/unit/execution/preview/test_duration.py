import pytest

from foldwise.execution.job_graph import JobId
from foldwise.execution.preview.duration import (
    STARTUP_SECONDS,
    count_search_fits,
    estimate_job_durations,
    estimate_run_duration,
    format_duration,
)

LEADERBOARD_JOB = JobId("leaderboard", ())


def make_train_job(imputer, model, fold=0):
    return JobId.from_wildcards("train", {"imputer": imputer, "resampler": "none", "model": model, "fold": str(fold)})


def test_a_new_job_takes_the_mean_of_its_model_or_else_of_its_rule():
    recorded = {"train+mean+none+svm+0": 10, "train+mean+none+svm+1": 20, "train+mean+none+logistic+0": 3}
    jobs = [make_train_job("mean", "svm"), make_train_job("knn", "svm"), make_train_job("mean", "forest")]
    assert estimate_job_durations([*jobs, LEADERBOARD_JOB], recorded) == dict(zip(jobs, [10, 15, 11], strict=True))


@pytest.mark.parametrize(("core_count", "expected_seconds"), [(1, 410), (2, 205), (64, 110)])
def test_more_cores_shorten_a_run_down_to_its_critical_path(core_count, expected_seconds):
    train_jobs = [make_train_job("mean", "svm", fold) for fold in range(4)]
    durations = dict.fromkeys(train_jobs, 100) | {LEADERBOARD_JOB: 10}
    seconds = estimate_run_duration(
        durations, durations, lambda job: train_jobs if job == LEADERBOARD_JOB else [], core_count
    )
    assert seconds == pytest.approx(STARTUP_SECONDS + expected_seconds, abs=0.5)


def test_a_search_multiplies_only_the_fits_of_its_models():
    config = {"tune": {"trials": 4, "folds": 3, "models": ["svm"]}}
    jobs = [make_train_job("mean", "svm"), make_train_job("mean", "logistic"), LEADERBOARD_JOB]
    assert [count_search_fits(config, job) for job in jobs] == [16, 1, 1]


@pytest.mark.parametrize(("seconds", "expected"), [(23, "25 s"), (200, "3 min"), (9000, "2.5 h")])
def test_durations_are_rounded(seconds, expected):
    assert format_duration(seconds) == expected
