"""The config keys that determine how the dataset is built."""

from collections.abc import Collection
from typing import Any, Literal, Self

from pydantic import field_validator, model_validator

from foldwise.config.base import ConfigSection, Text, TextList
from foldwise.config.imputation_rules import ImputationRule, LookupRule
from foldwise.config.tables import ColumnConfig, FeatureConfig, FileConfig, SideTableConfig
from foldwise.tasks.base import CLASSIFICATION, TaskName


class DataConfig(ConfigSection):
    """The keys that describe the data."""

    train: FileConfig
    """The training rows: a complete table, or only their ids."""
    target: Text
    """The column to predict, in `train` or in a side table. Rows without a label are set aside as unlabelled."""
    task: TaskName = CLASSIFICATION
    """Whether the target is a class or a number. `foldwise init` and `foldwise.compare` infer it."""
    id: Text | None = None
    """The column that uniquely identifies each row. Without it, rows are numbered from 1."""
    predict: FileConfig | None = None
    """The rows to predict. The default is the unlabelled rows of `train`."""
    tables: list[SideTableConfig] = []
    """Side tables, joined in this order."""
    classes: TextList | None = None
    """The allowed labels, in the order of the probability columns. The default is the observed labels, sorted."""
    drop: TextList = []
    """Columns to exclude from the models. `fills` and `features` may still use them."""
    keep: TextList = []
    """Columns to use although they look like an id or a copy of the target, or are a numeric `time_by`."""
    missing: TextList = []
    """Additional missing-value markers, for every file."""
    columns: dict[Text, ColumnConfig] = {}
    """Column → its type, or its type and parsing options."""
    fills: list[ImputationRule] = []
    """Deterministic imputation rules, which are applied before any imputer."""
    certain_fills: bool = True
    """`false` disables `fills`, for comparison."""
    features: list[FeatureConfig] = []
    """Derived columns."""
    monotone: dict[Text, Literal["increasing", "decreasing"]] = {}
    """Column → how the probability of the `positive` class, or the predicted number, must change as it rises."""
    group_by: Literal[True, False] | Text | None = None
    """A column whose equal values share a fold; `true`: all groups that matter; `false`: none. Default: measured."""
    time_by: Literal[False] | Text | None = None
    """A date or number by which each fold is later than its training rows; `false`: none. Default: measured."""
    sample_weight: Text | None = None
    """The column with each row's weight in fitting and scoring, such as a survey weight or an exposure."""
    subgroups: TextList = []
    """Columns, dropped or not, for each of whose categories the final model is also scored."""

    @field_validator("group_by", "time_by", mode="before")
    @classmethod
    def _parse_command_line_boolean(cls, value: Any) -> Any:
        if isinstance(value, int) and not isinstance(value, bool):
            return str(value)  # a column named 0 or 1
        return {"true": True, "false": False}.get(value, value) if isinstance(value, str) else value

    @model_validator(mode="after")
    def _check_join_keys(self) -> Self:
        for table in self.tables:
            if not self.get_join_key(table):
                raise ValueError(f"tables: {table.file} needs a key, since id is not set.")
        return self

    @model_validator(mode="after")
    def _check_weight_column(self) -> Self:
        if self.sample_weight is None:
            return self
        names_by_role: dict[str, Collection[object]] = {
            "`target`": [self.target],
            "`id`": [self.id],
            "`group_by`": [self.group_by],
            "`time_by`": [self.time_by],
            "`keep`": self.keep,
            "`subgroups`": self.subgroups,
            "`fills`, `features` or a join": self.auxiliary_columns,
        }
        for role, names in names_by_role.items():
            if self.sample_weight in names:
                raise ValueError(
                    f"sample_weight: {self.sample_weight!r} is also used in {role}. The weight column is not an input "
                    "of the model; use a copy of it there."
                )
        return self

    def get_join_key(self, file_config: FileConfig) -> str | None:
        """Return the key column of a file: a side table's `key` if it has one, and otherwise `id`."""
        if isinstance(file_config, SideTableConfig) and file_config.key:
            return file_config.key
        return self.id

    @property
    def group_column(self) -> str | None:
        """The column that `group_by` names, if it names one."""
        return self.group_by if isinstance(self.group_by, str) else None

    @property
    def auxiliary_columns(self) -> list[str]:
        """The columns that imputation rules, derived features and joins use, whether or not they are features."""
        names = [*rule.column_names for rule in self.fills]
        names += [*feature.of for feature in self.features]
        names += [table.as_of for table in self.tables if table.as_of]
        names += [table.key for table in self.tables if table.key and table.key != self.id]
        return names

    @property
    def key_columns(self) -> list[str]:
        """The columns by which rows are matched or grouped."""
        names = [*rule.by for rule in self.fills if isinstance(rule, LookupRule)]
        if self.group_column:
            names.append(self.group_column)
        names += [table.key for table in self.tables if table.key]
        return names

    @property
    def referenced_columns(self) -> list[str]:
        """The columns with a role, those in `drop`, `keep` and `columns`, and the auxiliary ones."""
        role_values = (self.target, self.id, self.group_column, self.time_by, self.sample_weight)
        role_columns = [name for name in role_values if name]
        return [*role_columns, *self.drop, *self.keep, *self.columns, *self.auxiliary_columns]
