"""The records of `results/data.json`, which describe how the training data was interpreted."""

import operator

from pydantic import Field

from foldwise.utils.records import Record


class JoinStatistics(Record):
    """How one side table matched the rows.

    Attributes
    ----------
    table_name : str
        The name of the table that was read.
    key : str
        The join column.
    row_count : int
        The number of rows in the side table.
    matched_count : int
        The number of main-table rows whose key is in the side table.
    unused_key_count : int
        The number of distinct side-table keys that match no row.
    file : str
        The side table's `file` in the config.
    """

    table_name: str = Field(alias="table")
    key: str
    row_count: int = Field(alias="rows")
    matched_count: int = Field(alias="matched")
    unused_key_count: int = Field(alias="unused_keys")
    file: str


class ImputationRuleStatistics(Record):
    """The effect of one deterministic imputation rule on one column.

    Attributes
    ----------
    column : str
        The imputed column.
    rule : str
        The title of the rule.
    checked_count : int
        The number of observed values for which the rule also gives a value.
    conflict_count : int
        The number of those values that contradict the rule.
    imputed_count : int
        The number of missing values that the rule imputed.
    """

    column: str
    rule: str
    checked_count: int = Field(alias="checked")
    conflict_count: int = Field(alias="disagrees")
    imputed_count: int = Field(alias="filled")


class ColumnSummary(Record):
    """One column of the merged table, over both labelled and unlabelled rows.

    Attributes
    ----------
    name : str
        The column name.
    type : str
        The column type.
    distinct_count : int
        The number of distinct values.
    missing_count : int
        The number of missing values before the imputation rules.
    missing_count_after_rules : int
        The number of missing values after the imputation rules.
    exclusion_description : str
        Why the column is not a feature; empty if it is one.
    """

    name: str = Field(alias="column")
    type: str
    distinct_count: int = Field(alias="distinct")
    missing_count: int = Field(alias="gaps")
    missing_count_after_rules: int = Field(alias="gaps_after_fills")
    exclusion_description: str = Field(alias="left_out")

    @property
    def is_feature(self) -> bool:
        """Whether the models use the column."""
        return not self.exclusion_description


class DataSummary(Record):
    """A summary of the training data, for the terminal and the report.

    Attributes
    ----------
    row_count : int
        The number of rows, labelled or not.
    labelled_count : int
        The number of rows with a label.
    class_counts : dict of str to int or None
        The number of rows of each class; None for regression.
    target_type : str
        A phrase for the type of the target, such as "3 classes".
    target_description : str
        A sentence on the distribution of the target.
    joins : list of JoinStatistics
        One record per side table.
    imputation_rules : list of ImputationRuleStatistics
        One record per rule and imputed column.
    columns : list of ColumnSummary
        One record per column, except the id and the target.
    notes : list of str
        Messages on how the data was interpreted.
    validity_warnings : list of str
        Messages on problems that may invalidate the scores. The verdict repeats them.
    leakage_candidates : dict of str to str
        The evidence for each feature that may leak the target.
    leakage_warnings : list of str
        One message per leakage candidate.
    is_generated : bool or None
        Whether the data is the synthetic example. The workflow sets it before writing the file.
    format_version : int or None
        The format of the project's results. The workflow sets it before writing the file.
    """

    row_count: int = Field(alias="rows")
    labelled_count: int = Field(alias="labelled")
    class_counts: dict[str, int] | None = Field(default=None, alias="classes", exclude_if=operator.is_none)
    target_type: str = Field(alias="kind")
    target_description: str = Field(alias="target")
    joins: list[JoinStatistics] = Field(alias="tables")
    imputation_rules: list[ImputationRuleStatistics] = Field(alias="fills")
    columns: list[ColumnSummary]
    notes: list[str]
    validity_warnings: list[str] = Field(alias="doubts")
    leakage_candidates: dict[str, str] = Field(alias="leaks")
    leakage_warnings: list[str] = Field(alias="warnings")
    is_generated: bool | None = Field(default=None, alias="generated", exclude_if=operator.is_none)
    format_version: int | None = Field(default=None, alias="format", exclude_if=operator.is_none)
