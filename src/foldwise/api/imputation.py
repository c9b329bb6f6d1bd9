"""`foldwise.impute`: a DataFrame with its missing values filled."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import pandas as pd

from foldwise.completion.frames import FrameSource
from foldwise.completion.imputation import impute_table
from foldwise.completion.options import create_options
from foldwise.io.arrow import format_column_name
from foldwise.io.values import format_value


def impute(
    frame: Any,
    method: str = "auto",
    *,
    draws: int | None = None,
    indicators: bool = False,
    group_by: Hashable | None = None,
    time_by: Hashable | None = None,
    missing: Sequence[object] | str | float = (),
    exclude: Sequence[Hashable] | str = (),
    columns: Mapping[Any, Any] | None = None,
    seed: int = 0,
    verbose: bool = True,
    return_summary: bool = False,
) -> Any:
    """Fill the missing values of a table from its own rows. It needs no target and no project.

    Ids, free text and empty columns are left as they are, and are not used.

    Parameters
    ----------
    frame : DataFrame
        A pandas, polars or Arrow table. It is not modified.
    method : str, default="auto"
        The name of an imputer, such as "mean", "knn" or "iterative". "auto" selects the models for each column.
    draws : int, optional
        The number of random imputations to return, for inference by Rubin's rules.
    indicators : bool, default=False
        Whether to append a boolean column `NAME (was missing)` for each filled column.
    group_by : hashable, optional
        The column, or level of the index, that identifies each row's entity in panel data.
    time_by : hashable, optional
        The column, or level of the index, that has each row's time.
    missing : list, optional
        Further values that denote a missing value, such as -999.
    exclude : list, optional
        Columns that are neither filled nor used.
    columns : mapping, optional
        Types and markers of single columns, as in the config's `columns`: `{"zip": "category"}`.
    seed : int, default=0
        The seed of all random choices.
    verbose : bool, default=True
        Whether to print the summary.
    return_summary : bool, default=False
        Whether to return the summary too.

    Returns
    -------
    imputed : DataFrame or list of DataFrame
        The rows, columns, dtypes and observed values of `frame`, with the imputed values. With `draws`, a list.
    summary : ImputationSummary
        Only with `return_summary`: each column's count and error, the skipped columns and the discovered rules.

    Raises
    ------
    foldwise.errors.InputError
        If an argument is invalid, or a value is ambiguous.

    See Also
    --------
    Study.impute : Fill new rows with an imputer that was fitted on a project's labelled rows.

    Examples
    --------
    >>> import foldwise
    >>> import pandas as pd
    >>> frame = pd.DataFrame({"age": pd.array([20, None, 41, 50], "Int64"), "plan": ["plus", "plus", None, "basic"]})
    >>> foldwise.impute(frame, method="mean", verbose=False)
       age   plan
    0   20   plus
    1   37   plus
    2   41   plus
    3   50  basic
    """
    options = create_options(
        {
            "method": method,
            "draws": draws,
            "indicators": indicators,
            "group_by": None if group_by is None else format_column_name(group_by),
            "time_by": None if time_by is None else format_column_name(time_by),
            "missing": list(map(format_value, _convert_to_list(missing))),
            "exclude": list(map(format_column_name, _convert_to_list(exclude))),
            "columns": {format_column_name(name): column for name, column in (columns or {}).items()},
            "seed": seed,
        }
    )
    source = FrameSource.from_data(frame, options.column_names)
    imputation = impute_table(source.table, options)
    if verbose:
        print(imputation.summary)
    frames = [source.apply_fills(fills, indicators=options.indicators) for fills in imputation.fills]
    imputed = frames if options.draws else frames[0]
    return (imputed, imputation.summary) if return_summary else imputed


def _convert_to_list(values: Any) -> list[Any]:
    return list(values) if pd.api.types.is_list_like(values) else [values]
