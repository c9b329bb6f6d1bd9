"""Messages that a run shows in the terminal."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum, auto


class Severity(IntEnum):
    """The importance of a message, in increasing order."""

    INFO = auto()
    WARNING = auto()
    ALERT = auto()  # The run succeeds, but its output may be unusable.
    ERROR = auto()


@dataclass(frozen=True)
class Message:
    """A text for the user. Alerts and errors are repeated at the end of a run."""

    text: str
    severity: Severity = Severity.INFO


def create_messages(texts: Iterable[str], severity: Severity = Severity.INFO) -> list[Message]:
    """Wrap each text in a message of the given severity."""
    return [Message(text, severity) for text in texts]
