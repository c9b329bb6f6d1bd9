"""The config, the grid, the runner, and the constants and functions that the rules share."""

import functools
import os

from foldwise import paths
from foldwise.config.axes import AXIS_NAMES, SHARED_AXIS_NAMES, format_pipeline_name, get_preprocessor_name
from foldwise.config.data import DataConfig
from foldwise.config.schema import load_config
from foldwise.config.wildcards import WILDCARD_PATTERNS, format_wildcard_path, parse_wildcards
from foldwise.diagnostics.estimates import RESCORED_MODEL_COUNT
from foldwise.errors import InputError
from foldwise.execution.budget.admission import create_budget
from foldwise.execution.budget.workload import WORKLOAD_FILE, Workload
from foldwise.execution.cache_policy import CachePolicy
from foldwise.execution.cluster import RUN_PLAN_FILE, RunPlan
from foldwise.execution.code_keys import compute_code_key, compute_installation_key, compute_source_key
from foldwise.execution.config_sources import restore_config_text
from foldwise.execution.data_size import estimate_row_count
from foldwise.execution.job_graph import JobGraph
from foldwise.execution.jobs import Job, get_script_path
from foldwise.execution.race_gate import RaceGate
from foldwise.execution.result_sources import DataFileState, SourceState, hash_config_files
from foldwise.execution.run_error import clear_run_error, exit_with_error
from foldwise.execution.runner import Runner
from foldwise.execution.scheme_key import get_scheme_key
from foldwise.execution.snakemake_hooks import SnakemakeHooks
from foldwise.pipeline.grid import Grid
from foldwise.pipeline.lookup import contains_booster, get_code_paths, get_step_spec
from foldwise.racing.state import HALF_COUNT
from foldwise.tasks.registry import get_task
from foldwise.tracking import markers
from foldwise.tracking.embedded import get_sync_token
from foldwise.utils.hashing import hash_values
from foldwise.utils.redaction import redact_uri

# The resources of a cluster job are a base amount plus an amount per row.
BASE_MEMORY_MB = 1000
BASE_RUNTIME_MINUTES = 2


def get_data_file_inputs(file_names):
    """Return data files as inputs. They are `ancient`: a change is detected by their hashes, which are params.

    A missing file is omitted, so that the reader reports it. So is a path with braces, which would be a wildcard.
    """
    if cfg.uses_sample_data:
        return [cfg.data_directory]
    file_paths = [cfg.data_directory / file_name for file_name in file_names]
    return [ancient(str(path)) for path in file_paths if path.exists() and "{" not in str(path)]


@functools.cache
def read_data_file_state(file_name):
    """Return the state of a data file, which is read once per run."""
    return DataFileState.from_path(cfg.data_directory / file_name)


def read_source_state():
    """Return the state of the config files and the training files. The config alone determines generated files."""
    file_names = [] if cfg.uses_sample_data else TRAINING_FILES
    return SourceState(
        data_files={str(cfg.data_directory / file_name): read_data_file_state(file_name) for file_name in file_names},
        config_hashes=CONFIG_HASHES,
    )


def hash_data_file(file_name):
    """Return the hash of a data file. A generated file may not exist yet, and is identified by its row count."""
    if cfg.uses_sample_data:
        return f"generated-{cfg.sample_rows}"
    return read_data_file_state(file_name).content_hash


def get_expected_hashes(file_names):
    """Return the hashes that a job verifies when it reads data files. Generated files have a cache key instead."""
    if cfg.uses_sample_data:
        return {}
    return {file_name: FILE_HASHES[file_name] for file_name in file_names}


@functools.cache
def estimate_training_row_count():
    """Estimate the number of training rows without reading the data."""
    if cfg.uses_sample_data:
        return cfg.sample_rows
    return sum(estimate_row_count(cfg.data_directory / file_name) for file_name in TRAINING_FILES)


def guess_workload():
    """Estimate the size of the study without reading the data."""
    new_row_count = estimate_row_count(cfg.data_directory / cfg.predict.file) if cfg.predict else 0
    return Workload.from_row_counts(estimate_training_row_count(), new_row_count, fit_count=cfg.fold_job_count)


def get_resources(*, megabytes, seconds):
    """Return a rule's cluster resources, given its memory and time per 1,000 rows. They double with each retry."""

    def create_resource(base_amount, amount_per_thousand_rows):
        def compute_amount(wildcards, attempt):
            amount = int(base_amount + amount_per_thousand_rows * estimate_training_row_count() / 1000)
            return amount * 2 ** (attempt - 1)

        return compute_amount

    return {
        "mem_mb": create_resource(BASE_MEMORY_MB, megabytes),
        "runtime": create_resource(BASE_RUNTIME_MINUTES, seconds / 60),
    }


def create_literal_param(value):
    """Return a params function for a user's text or list of texts, whose braces would otherwise be wildcards."""
    return lambda wildcards: value


def expand_pipelines(pattern):
    """Return `pattern` for each pipeline of the grid."""
    return [pattern.replace(PIPELINE, pipeline_name) for pipeline_name in grid.pipelines]


def get_pipeline_spec(wildcards):
    """Return the job's pipeline."""
    return grid.pipelines[format_pipeline_name(parse_wildcards(wildcards))]


def get_component(axis_name, wildcards):
    """Return the job's component on an axis."""
    return grid.components[axis_name][parse_wildcards(wildcards)[axis_name]]


def create_component_param(axis_name):
    """Return a params function for the job's component on an axis. It is named after the axis: no fit needs more."""

    def format_component(wildcards):
        component = get_component(axis_name, wildcards)
        return {"name": axis_name, "method": component.method, **component.raw_params}

    return format_component


def create_code_param(*axis_names):
    """Return a params function for the hash of the code of the job's components on these axes."""

    def compute_key(wildcards):
        import_paths = []
        for axis_name in axis_names:
            import_paths += get_code_paths(axis_name, get_component(axis_name, wildcards))
        return compute_code_key(import_paths)

    return compute_key


def compute_estimator_code_key(wildcards):
    """Return the hash of the code that `train` runs: that of the resampler, the model, and an imputer that wraps it."""
    has_wrapper = get_step_spec("imputer", get_component("imputer", wildcards)).wrapper_path
    axis_names = ["resampler", "model", "imputer"] if has_wrapper else ["resampler", "model"]
    return create_code_param(*axis_names)(wildcards)


def compute_pipeline_code_keys(wildcards):
    """Return the hash of the code of each pipeline of the grid, by pipeline name."""
    return {name: compute_code_key(pipeline.code_paths) for name, pipeline in grid.pipelines.items()}


def get_search_param(wildcards):
    """Return the hyperparameter search of the job's pipeline, or None if it has none."""
    search = get_pipeline_spec(wildcards).search
    return search.to_dict() if search else None


def uses_unlabelled_rows(imputer_names):
    """Return whether any of these imputers learns from unlabelled rows."""
    return any(grid.components["imputer"][name].params.get("use_unlabelled") for name in imputer_names)


def get_data_fingerprints(imputer_names):
    """Return the inputs that stand for the dataset in the content key of a job that fits with these imputers."""
    if uses_unlabelled_rows(imputer_names):
        return [rules.merge.output.labelled_fingerprint, rules.merge.output.unlabelled_fingerprint]
    return [rules.merge.output.labelled_fingerprint]


def get_imputer_data_fingerprints(wildcards):
    """Return the inputs that stand for the dataset in the content key of a job that fits with one imputer."""
    return get_data_fingerprints([wildcards.imputer])


def get_new_rows_input(imputer_names):
    """Return the rows to predict as an input, if any of these imputers learns from unlabelled rows."""
    if cfg.predict and uses_unlabelled_rows(imputer_names):
        return list(rules.new_rows.output)
    return []


def get_imputer_new_rows_input(wildcards):
    """Return the rows to predict as an input, if the job's imputer learns from unlabelled rows."""
    return get_new_rows_input([wildcards.imputer])


def get_race_states(fold_index):
    """Return the state of each half's race when a fold is fitted. There is none before the first round."""
    past_rounds = [fit_count for fit_count in RACE_ROUNDS if fit_count <= fold_index]
    return expand(RACE_FILE, fold=past_rounds[-1:], half=range(HALF_COUNT))


def get_fold_race_states(wildcards):
    """Return the states that decide whether the job's fold is fitted."""
    return get_race_states(int(wildcards.fold))


def get_previous_round(wildcards):
    """Return the state of the job's half after the round before, if there is one."""
    state_paths = get_race_states(int(wildcards.fold) - 1)
    return [state_paths[int(wildcards.half)]] if state_paths else []


def get_fitted_folds(wildcards):
    """Return the outputs of `train` for the folds before the job's round, by pipeline and then by fold."""
    patterns = expand_pipelines(rules.train.output.fold_results)
    return [pattern.format(fold=fold) for pattern in patterns for fold in range(int(wildcards.fold))]


def get_first_summaries(wildcards):
    """Return the summary of each pipeline's preprocessor on the first fold."""
    pattern = rules.impute.output.summaries.replace("{fold}", "0")
    return [pattern.replace(PREPROCESSOR, get_preprocessor_name(name)) for name in grid.pipelines]


def run_merge_job(job):
    """Execute `merge`. Its scheme file is not an output for Snakemake, since `get_scheme_key` updates it."""
    job.params["data_directory"] = cfg.data_directory
    job.output["scheme"] = paths.SCHEME_FILE
    runner.run_job(job)


def run_tracking_job(job):
    """Execute a job that writes to MLflow. The server's URI is an untracked param, since it may contain a password."""
    job.params["server_uri"] = cfg.server_uri
    runner.run_job(job, uses_mlflow=True)


def select_example_preprocessor():
    """Return the preprocessor on whose output the report shows the resamplers: if possible, one that imputes."""
    for pipeline in grid.pipelines.values():
        if not get_step_spec("imputer", pipeline.imputer).preserves_missing:
            return get_preprocessor_name(pipeline.name)
    return get_preprocessor_name(next(iter(grid.pipelines)))


try:
    if workflow.is_main_process:
        clear_run_error()
    CONFIG_HASHES = hash_config_files(workflow.configfiles)
    cfg = load_config(restore_config_text(config, workflow.configfiles, workflow.config_settings))
    grid = Grid(cfg)
    if workflow.is_main_process:
        SYNC_TOKEN = get_sync_token(is_remote=bool(cfg.server_uri or os.environ.get("MLFLOW_REGISTRY_URI")))
    else:
        SYNC_TOKEN = RunPlan.read(RUN_PLAN_FILE).sync_token
    # `retry` changes after a transient failure. That reruns the job, but must not change the identity of its result.
    job_graph = JobGraph(rules, excluded_params=("key", "retry"))
    budget = create_budget(grid, guess_workload)
    runner = Runner(grid, job_graph, budget=budget, sync_token=SYNC_TOKEN, is_cluster_job=workflow.remote_exec)
except (InputError, OSError) as error:
    exit_with_error(str(error))

WORK = paths.WORK_DIRECTORY
LOGS = paths.LOGS_DIRECTORY
# The wildcards of a pipeline and of its preprocessor (feature set and imputer), as a path and as part of a log's name.
PIPELINE = format_wildcard_path(AXIS_NAMES)
PIPELINE_LOG = format_wildcard_path(AXIS_NAMES, separator="+")
PREPROCESSOR = format_wildcard_path(SHARED_AXIS_NAMES)
PREPROCESSOR_LOG = format_wildcard_path(SHARED_AXIS_NAMES, separator="+")

OBJECTIVE = cfg.objective.to_dict()
IMPUTER_NAMES = list(grid.components["imputer"])
# The config as the report and MLflow show it. The tracking URI is omitted, since it may contain a password,
# and so is the size of the cache, which affects no result.
PUBLIC_CONFIG = cfg.model_dump(mode="json", exclude={"tracking_uri", "cache_size_mb"}, exclude_none=True)
# The policy of a job that fits on the dataset, and whose result depends on none of its wildcards.
FIT_CACHE_POLICY = CachePolicy(ignored_inputs=["dataset"], wildcards=[])

TRAINING_FILES = [table.file for table in (cfg.train, *cfg.tables)]
NEW_ROWS_FILES = [table.file for table in (cfg.predict, *cfg.tables)] if cfg.predict else []
FILE_HASHES = {file_name: hash_data_file(file_name) for file_name in dict.fromkeys(TRAINING_FILES + NEW_ROWS_FILES)}

hooks = SnakemakeHooks(workflow, runner, read_source_state())
hooks.install_hooks()


wildcard_constraints:
    **WILDCARD_PATTERNS,
    fold=r"\d+",
    rank=r"\d+",


onstart:
    hooks.handle_start()
