"""Exception and warning types, and the record of a failed job."""

from dataclasses import KW_ONLY, dataclass


class InputError(Exception):
    """An error in the config, the data or the environment that the user can correct.

    Commands print its message without a traceback.
    """


class AmbiguousInputError(InputError):
    """A file can be parsed in more than one way. The message names the config key that resolves the ambiguity."""


class ModuleImportError(InputError):
    """A library or module cannot be imported. Installing it may be enough, with no change to the project."""


class NotApplicableError(InputError):
    """A method does not apply to these rows. Its pipelines are skipped and do not count as failed."""


class InputWarning(UserWarning):
    """A note on how the rows that a model predicts were read, such as a category that it was not trained with."""


class DriftWarning(UserWarning):
    """A drift alert: the rows that a model predicts differ from its training data."""


class OutdatedResultWarning(UserWarning):
    """A training data file or the config has changed since the result that is being read was made."""


@dataclass
class Failure:
    """The reason why a job has no result, stored in its output file in place of the result.

    Attributes
    ----------
    reason : str
        The error message.
    transient : bool
        Whether the next run retries the job, as after a crash or a lack of memory or disk space.
    not_applicable : bool
        Whether the method does not apply to the data; see `NotApplicableError`.
    timed_out : bool
        Whether the job exceeded `time_limit`.
    over_budget : bool
        Whether the run's `time_budget` had no time for the job.
    log_path : str or None
        The job's log, if it has a traceback.
    """

    reason: str
    _: KW_ONLY
    transient: bool = False
    not_applicable: bool = False
    timed_out: bool = False
    over_budget: bool = False
    log_path: str | None = None

    def format_reason(self) -> str:
        """Return the reason, followed by the path of the log if there is one."""
        if self.log_path is None:
            return self.reason
        return f"{self.reason} (log: {self.log_path})"

    def to_dict(self) -> dict[str, str | bool]:
        """Return the fields under the keys that result files use."""
        return {
            "reason": self.format_reason(),
            "transient": self.transient,
            "unsuited": self.not_applicable,
            "timed_out": self.timed_out,
        }


OVER_BUDGET = Failure("left out to stay within `time_budget`", not_applicable=True, over_budget=True)


class JobFailedError(Exception):
    """A job has failed.

    Parameters
    ----------
    failure : Failure
        The cause.
    inherited : bool
        Whether the failure is that of an upstream job, and so has been reported already.
    """

    def __init__(self, failure: Failure, *, inherited: bool = False) -> None:
        # Unpickling calls the class with `args`, then restores the attributes.
        super().__init__(failure)
        self.failure = failure
        self.inherited = inherited
