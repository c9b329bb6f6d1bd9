"""Writing the user's DataFrames into a project. Feather keeps every Arrow type, with the order of categories."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import pandas as pd
from pyarrow import feather

from foldwise.errors import InputError
from foldwise.io.arrow import convert_to_arrow_table
from foldwise.utils.files import write_atomically


def write_frame(frame: pd.DataFrame, path: Path) -> None:
    """Write `frame` as Feather. Named index levels become columns, and an unnamed index is dropped."""
    table = convert_to_arrow_table(frame)
    for name, count in Counter(table.column_names).items():
        if count > 1:
            raise InputError(f"The frame has two columns named {name!r}.")
    with write_atomically(path) as temporary_path:
        feather.write_feather(table, temporary_path)


def write_frames(directory: Path, frames: Mapping[str, pd.DataFrame]) -> None:
    """Write each frame to its relative path in `directory`."""
    for name, frame in frames.items():
        write_frame(frame, directory / name)
