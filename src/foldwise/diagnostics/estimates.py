"""The records of the scores that check the final model's estimate under harder conditions."""

from pydantic import Field

from foldwise.metrics.estimate import Estimate
from foldwise.utils.records import Record

# The maximum number of pipelines that are scored under those conditions.
RESCORED_MODEL_COUNT = 3


class LeakageCandidates(Record):
    """The columns that may leak the target.

    Attributes
    ----------
    columns : list of str
        The candidates; empty if there are none.
    determines_target : bool, default=True
        Whether they predict the target almost perfectly. If not, there is one column, on which a large part of the
        score depends.
    """

    columns: list[str]
    determines_target: bool = Field(default=True, alias="give_target")


# Pydantic orders the fields of the last base class first, and so do the stored records.


class LeakageFreeEstimate(Estimate, LeakageCandidates):
    """The score with the leakage candidates masked."""
