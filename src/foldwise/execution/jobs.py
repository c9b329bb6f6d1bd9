"""The description of a job that its script receives, and the execution of that script in a worker process."""

import functools
import os
import runpy
import sys
import time
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from foldwise import SCRIPTS_DIRECTORY, paths
from foldwise.config.axes import AXIS_NAMES, format_pipeline_name
from foldwise.config.wildcards import parse_wildcards
from foldwise.errors import Failure, InputError, JobFailedError, ModuleImportError, NotApplicableError
from foldwise.execution.messages import Message
from foldwise.utils.heartbeat import restart_timeout
from foldwise.utils.redaction import redact_text, register_uri

MAX_REASON_LENGTH = 400
STDOUT_DESCRIPTOR = 1
STDERR_DESCRIPTOR = 2


def format_job_name(rule: str, wildcards: Mapping[str, str]) -> str:
    """Join the rule, the components and the other wildcards, as in "train+knn+smote+xgboost+0"."""
    component_names = format_pipeline_name(parse_wildcards(wildcards)).split("/")
    other_values = [wildcards[name] for name in sorted(wildcards) if name not in AXIS_NAMES]
    return "+".join(part for part in [rule, *component_names, *other_values] if part)


def get_script_path(rule: str) -> Path:
    """Return the path of the script that implements a rule."""
    return SCRIPTS_DIRECTORY / f"{rule}.py"


@dataclass
class Job:
    """The argument of the function `main` in `workflow/scripts/RULE.py`.

    Attributes
    ----------
    rule : str
        The name of the rule.
    input : dict
        A Path, or a list of them, for each named input.
    output : dict of str to Path
        The named outputs.
    params : dict
        The rule's params, and the untracked params of `from_rule`.
    wildcards : dict of str to str
        The job's wildcards.
    log : Path
        The file that receives the job's standard output and standard error.
    """

    rule: str
    input: dict[str, Any]
    output: dict[str, Path]
    params: dict[str, Any]
    wildcards: dict[str, str]
    log: Path

    @classmethod
    def from_rule(
        cls,
        rule: str,
        input: Mapping[str, str | Sequence[str]],
        output: Mapping[str, str],
        params: Mapping[str, Any],
        wildcards: Mapping[str, str],
        log: Sequence[str],
        **untracked_params: Any,
    ) -> Self:
        """Create a job from the variables of a `run:` block.

        Snakemake never sees `untracked_params`, so they cause no rerun and stay out of its logs. They are for values
        such as the data directory, or a URI that may contain a password.
        """
        return cls(
            rule=rule,
            input={name: _convert_to_paths(value) for name, value in input.items()},
            output={name: Path(value) for name, value in output.items()},
            params=dict(params.items()) | untracked_params,
            wildcards=dict(wildcards.items()),
            log=Path(log[0]),
        )

    @property
    def name(self) -> str:
        """The unique name of the job."""
        return format_job_name(self.rule, self.wildcards)


def _convert_to_paths(value: str | Sequence[str]) -> Path | list[Path]:
    if isinstance(value, str):
        return Path(value)
    return [Path(item) for item in value]


def execute_job(job: Job, *, server_uri: str | None = None) -> list[Message]:
    """Run the script of `job` in this process, and return its messages for the user.

    The credentials in `server_uri` are masked in the job's traceback and in its failure.

    Raises
    ------
    JobFailedError
        If the script raises any exception. The traceback of an unexpected one is in the job's log.
    """
    register_uri(server_uri)
    with _redirect_output(job.log):
        try:
            return _run_script(job)
        except JobFailedError:
            raise
        except InputError as error:
            failure = Failure(
                redact_text(str(error)),
                transient=isinstance(error, ModuleImportError),
                not_applicable=isinstance(error, NotApplicableError),
            )
        except (Exception, SystemExit) as error:
            sys.stderr.write(redact_text(traceback.format_exc()))
            failure = Failure(_summarize_exception(error), transient=_is_transient(error), log_path=str(job.log))
    raise JobFailedError(failure)


def _run_script(job: Job) -> list[Message]:
    """Call the script's `main`, and record its duration."""
    main = _load_script(job.rule)
    restart_timeout()  # A new worker's start and imports are not part of a fit.
    with record_job_time(job.name):
        return main(job) or []


@contextmanager
def record_job_time(job_name: str) -> Iterator[None]:
    """If the block succeeds, append the job's name, process, start time and durations to the timing file."""
    start_time = time.time()
    start_cpu_time = time.process_time()
    yield
    seconds = time.time() - start_time
    cpu_seconds = time.process_time() - start_cpu_time
    with paths.JOB_TIMES_FILE.open("a", encoding="utf-8") as stream:
        stream.write(f"{job_name},{os.getpid()},{start_time:.3f},{seconds:.3f},{cpu_seconds:.3f}\n")


@functools.cache
def _load_script(rule: str) -> Callable[[Job], list[Message] | None]:
    main: Callable[[Job], list[Message] | None] = runpy.run_path(str(get_script_path(rule)))["main"]
    return main


@contextmanager
def _redirect_output(log_path: Path) -> Iterator[None]:
    """Redirect the standard file descriptors to `log_path`, which also captures the output of C libraries.

    They are not restored: the worker's next job redirects them again.
    """
    log_path.parent.mkdir(parents=True, exist_ok=True)
    with log_path.open("wb") as stream:
        os.dup2(stream.fileno(), STDOUT_DESCRIPTOR)
        os.dup2(stream.fileno(), STDERR_DESCRIPTOR)
    try:
        yield
    finally:
        sys.stdout.flush()
        sys.stderr.flush()


def _summarize_exception(error: BaseException) -> str:
    """Return the exception's type and message on one line. Redaction comes first, since truncation could defeat it."""
    words = redact_text(f"{type(error).__name__}: {error}").split()
    return " ".join(words)[:MAX_REASON_LENGTH]


def _is_transient(error: BaseException) -> bool:
    # C++ libraries report an allocation failure with their own exception types, so only the message identifies it.
    return isinstance(error, OSError | MemoryError | ImportError) or "bad_alloc" in str(error)
