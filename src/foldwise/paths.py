"""Locations of results and state, relative to the project directory."""

from pathlib import Path

RESULTS_DIRECTORY = Path("results")
PIPELINES_DIRECTORY = RESULTS_DIRECTORY / "cells"
MODEL_DIRECTORY = RESULTS_DIRECTORY / "model"
REPORT_DIRECTORY = RESULTS_DIRECTORY / "report"
REPORT_FILE = RESULTS_DIRECTORY / "report.html"
MODEL_CARD_FILE = RESULTS_DIRECTORY / "model_card.html"
SAMPLE_DIRECTORY = RESULTS_DIRECTORY / "sample"
STRESS_DIRECTORY = RESULTS_DIRECTORY / "stress"
EVALUATION_DIRECTORY = RESULTS_DIRECTORY / "evaluation"
# The default output of `foldwise diff`.
DIFF_DIRECTORY = RESULTS_DIRECTORY / "diff"
# Results that became stale when only part of the workflow was run.
STALE_DIRECTORY = RESULTS_DIRECTORY / "outdated"

# Intermediate files, which only the workflow reads.
WORK_DIRECTORY = RESULTS_DIRECTORY / "work"
ATTEMPTS_DIRECTORY = WORK_DIRECTORY / "attempts"
SNAPSHOT_FILE = WORK_DIRECTORY / "snapshot.zip"
# The paragraphs on the comparison with the previous run.
CHANGES_FILE = WORK_DIRECTORY / "changes.json"
# Records of what has been copied to MLflow.
SYNC_MARKERS_DIRECTORY = WORK_DIRECTORY / "mlflow"
# The outputs of earlier jobs, by content key.
CACHE_DIRECTORY = RESULTS_DIRECTORY / ".cache"

LOGS_DIRECTORY = RESULTS_DIRECTORY / "logs"
# One line per job that the last run executed: name, process id, start time, elapsed seconds and CPU seconds.
JOB_TIMES_FILE = LOGS_DIRECTORY / "jobs.csv"
# The names of the jobs that the last run restored from the cache.
CACHE_HITS_FILE = LOGS_DIRECTORY / "cache_hits.txt"
UI_LOG_FILE = LOGS_DIRECTORY / "ui.log"
RUN_LOG_FILES = (JOB_TIMES_FILE, CACHE_HITS_FILE, UI_LOG_FILE)

# The embedded MLflow store.
STORE_FILE = RESULTS_DIRECTORY / "mlflow.db"
ARTIFACTS_DIRECTORY = RESULTS_DIRECTORY / "mlartifacts"
# Where the last model was registered. Like the store, this file survives `foldwise clean`.
PUBLISHED_FILE = RESULTS_DIRECTORY / ".published"
# The stored estimators and bundled files of every published run, named by their hashes. They survive too.
CODE_ARCHIVE_DIRECTORY = RESULTS_DIRECTORY / ".code"
# The hashes of each registered model's training rows.
TRAINING_DIGESTS_DIRECTORY = RESULTS_DIRECTORY / ".rows"
PROJECT_ID_FILE = RESULTS_DIRECTORY / ".project"
# The keys of the snapshots in the store.
ROW_KEYS_FILE = RESULTS_DIRECTORY / ".row_keys"
# The data and config files from which the results were made. It covers the registered model, so it survives too.
RESULT_SOURCES_FILE = RESULTS_DIRECTORY / ".sources"
# The list of files that foldwise has written.
MANIFEST_FILE = RESULTS_DIRECTORY / ".written"
# The key with which each job's outputs were produced.
RESULT_KEYS_FILE = RESULTS_DIRECTORY / ".keys"

# The outputs that are neither intermediate nor specific to one pipeline.
OUTPUT_DIRECTORIES = (MODEL_DIRECTORY, REPORT_DIRECTORY, SAMPLE_DIRECTORY, STRESS_DIRECTORY, EVALUATION_DIRECTORY)
OUTPUT_FILES = (
    RESULTS_DIRECTORY / "leaderboard.csv",
    RESULTS_DIRECTORY / "skipped.csv",
    RESULTS_DIRECTORY / "predictions.csv",
    RESULTS_DIRECTORY / "submission.csv",
    RESULTS_DIRECTORY / "held_out.csv",
    RESULTS_DIRECTORY / "data.json",
    RESULTS_DIRECTORY / "final.json",
    RESULTS_DIRECTORY / "verdict.json",
    RESULTS_DIRECTORY / "merged.parquet",
    REPORT_FILE,
    MODEL_CARD_FILE,
    RESULTS_DIRECTORY / "stress.csv",
    RESULTS_DIRECTORY / "stress_columns.csv",
    RESULTS_DIRECTORY / "stress.html",
)

STATE_DIRECTORY = Path(".snakemake/foldwise")
# Which rows to predict gave the current validation scheme.
SCHEME_FILE = STATE_DIRECTORY / "scheme.json"
