"""`foldwise.Study`: the results of a project, opened from Python."""

import sys
import warnings
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
lazy from imblearn.pipeline import Pipeline

from foldwise import FORMAT_VERSION, paths
from foldwise.api.verdict import PrintableVerdict, format_html, format_text
from foldwise.config.axes import AXIS_NAMES, format_pipeline_name
from foldwise.errors import InputError, OutdatedResultWarning
from foldwise.execution.result_sources import describe_changed_sources
from foldwise.io.writers import unescape_formula
from foldwise.model_selection.results import PipelineResult
from foldwise.tasks.registry import list_tasks
from foldwise.tracking.markers import read_current_changes, read_published_run_id
from foldwise.utils.files import read_json
from foldwise.utils.formatting import format_suggestion
lazy from foldwise.api.diff import PrintableDiff, RunLocation, compare_locations
lazy from foldwise.api.migrations import load_format_2_study_data
lazy from foldwise.api.study_data import DATASET_FILE, FOLDS_FILE, StudyData, load_study_data
lazy from foldwise.api.study_imputation import fit_imputer, impute_new_rows, select_imputer
lazy from foldwise.completion.new_rows import FittedTableImputer
lazy from foldwise.features.row_metadata import WEIGHT_COLUMN
lazy from foldwise.model_selection.estimator import make_estimator
lazy from foldwise.model_selection.preprocessing import add_split_columns
lazy from foldwise.pipeline.factory import get_column_options
lazy from foldwise.serving.estimators import SavedClassifier, SavedRegressor, load_saved_model

DISPLAYED_PIPELINE_COUNT = 10
VERDICT_FILE = paths.RESULTS_DIRECTORY / "verdict.json"


class Study:
    """The results of a project.

    A study displays as its headline, which names the model to deploy, and the first rows of its leaderboard. Each
    attribute is read on first use. That gives a `foldwise.errors.OutdatedResultWarning` if a training data file or the
    config has changed since the result was made, and an `InputError` if the result does not exist yet.

    Parameters
    ----------
    folder : Path or str, default="."
        The project directory, in which `snakemake` or `foldwise.compare` has run.

    Attributes
    ----------
    folder : Path
        The absolute project directory.
    verdict : dict
        The content of `verdict.json`. It prints as the headline, followed by the detailed findings.
    leaderboard : DataFrame
        A row per pipeline, best first, indexed by the pipeline's name.
    held_out : DataFrame
        The final model's out-of-fold predictions, each from a model that was selected and fitted without that row.
    model : SavedClassifier or SavedRegressor
        The final model, which takes raw rows. It has `predict`, and either `predict_proba` or `predict_interval`.
    report : Path
        The HTML file of the report.
    model_card : Path
        The HTML file of the final model's card.
    X : DataFrame of shape (n_samples, n_features)
        The typed features of the labelled rows outside the holdout set, indexed by id.
    y : Series of shape (n_samples,)
        Their target: a number, or the label's index in `classes`.
    sample_weight : Series of shape (n_samples,) or None
        Their weights, for scoring; None if all are equal. Pipelines read them from `X`.
    classes : list of str
        The class names. Empty for regression.
    splits : list of (train, test)
        The folds of the first repeat, as positions in `X`, for scikit-learn's `cv`.
    repeats : list of list of (train, test)
        The folds of each repeat.

    Raises
    ------
    foldwise.errors.InputError
        If `folder` has no results.

    See Also
    --------
    compare : Run the comparison on a DataFrame, and return its study.

    Examples
    --------
    Open the project that the example of `foldwise.compare` writes, and cross-validate one of its pipelines.

    >>> import foldwise
    >>> from sklearn.model_selection import cross_val_predict
    >>> study = foldwise.Study("iris")
    >>> list(study.leaderboard.index)
    ['mean/none/logistic']
    >>> pipeline = study.pipeline("mean/none/logistic")
    >>> cross_val_predict(pipeline, study.X, study.y, cv=study.splits, method="predict_proba").shape
    (150, 3)
    """

    def __init__(self, folder: Path | str = ".") -> None:
        self.folder = Path(folder).expanduser().resolve()
        if not (self.folder / paths.RESULTS_DIRECTORY).is_dir():
            raise InputError(f"{self.folder} has no results. Run `snakemake --cores 8` there first.")
        self._run_id = read_published_run_id(self.folder)  # It identifies this study after a rerun in its directory.
        self._issued_warnings: set[str] = set()  # Each study shows a message once, not once per part.
        self._fitted_imputers: dict[str, FittedTableImputer] = {}

    def _require_path(self, relative_path: Path) -> Path:
        path = self.folder / relative_path
        if not path.exists():
            raise InputError(f"There is no {path}. Run `snakemake --cores 8` in {self.folder} to create it.")
        return path

    def _check_result(self, relative_path: Path) -> Path:
        """Return the absolute path of one of `TRACKED_RESULTS`, and warn if the result is outdated."""
        path = self._require_path(relative_path)
        message = describe_changed_sources(self.folder, relative_path)
        if message and message not in self._issued_warnings:
            warnings.warn_explicit(message, OutdatedResultWarning, filename="foldwise", lineno=0)
            self._issued_warnings.add(message)
        return path

    @cached_property
    def leaderboard(self) -> pd.DataFrame:
        """A row per pipeline, best first, indexed by the pipeline's name."""
        text_columns = [*AXIS_NAMES, "reason", "beaten_by", "beaten_in"]
        path = self._check_result(paths.RESULTS_DIRECTORY / "leaderboard.csv")
        table = pd.read_csv(path, converters=dict.fromkeys(text_columns, unescape_formula))
        pipeline_names = [format_pipeline_name(row) for row in table.to_dict("records")]
        return table.set_axis(pd.Index(pipeline_names, name="cell"))

    @cached_property
    def verdict(self) -> PrintableVerdict:
        """The content of `verdict.json`."""
        return PrintableVerdict(read_json(self._check_result(VERDICT_FILE)), changes=read_current_changes(self.folder))

    @cached_property
    def held_out(self) -> pd.DataFrame:
        """The final model's prediction for each row, selected and fitted without that row's fold.

        With `sample_weight`, the column `weight` has each row's weight.
        """
        text_columns = ["id", "label", "prediction"] if self.classes else ["id"]
        path = self._check_result(paths.RESULTS_DIRECTORY / "held_out.csv")
        return pd.read_csv(path, converters=dict.fromkeys(text_columns, unescape_formula))

    @cached_property
    def model(self) -> SavedClassifier | SavedRegressor:
        """The final model, which predicts raw rows."""
        return load_saved_model(self._check_result(paths.MODEL_DIRECTORY))

    @property
    def report(self) -> Path:
        """The path of the report."""
        return self._require_path(paths.REPORT_FILE)

    @property
    def model_card(self) -> Path:
        """The path of the final model's card."""
        return self._require_path(paths.MODEL_CARD_FILE)

    @cached_property
    def _data(self) -> StudyData:
        loaders = {2: load_format_2_study_data, FORMAT_VERSION: load_study_data}
        format_version = read_json(self._check_result(paths.RESULTS_DIRECTORY / "data.json")).get("format", 1)
        if format_version not in loaders:
            raise InputError(
                f"The results in {self.folder} have format {format_version}, whose training data this version cannot "
                "read. Run `snakemake --cores 8` there again."
            )
        self._require_path(DATASET_FILE)
        self._require_path(FOLDS_FILE)
        return loaders[format_version](self.folder)

    @property
    def classes(self) -> list[str]:
        """The class names. Empty for regression."""
        return self._data.classes

    @cached_property
    def X(self) -> pd.DataFrame:
        """The typed features of the labelled rows outside the holdout set, indexed by id."""
        labelled = self._data.labelled
        folds = self._data.folds
        features = labelled.to_pipeline_input(include_unfilled=self._uses_unfilled_features())
        ids = pd.Index(labelled.ids, name=self._data.id_name)
        return add_split_columns(features, folds.splitter).set_axis(ids).iloc[folds.development_indices]

    @cached_property
    def y(self) -> pd.Series:
        """The target of each row of `X`: a number, or the label's index in `classes`."""
        folds = self._data.folds
        return pd.Series(folds.y[folds.development_indices], index=self.X.index, name=self._data.target_name)

    @cached_property
    def sample_weight(self) -> pd.Series | None:
        """The weight of each row of `X`, for scoring; None if all are equal. Pipelines read them from `X`."""
        return self.X.get(WEIGHT_COLUMN)

    @cached_property
    def repeats(self) -> list[list[tuple[np.ndarray, np.ndarray]]]:
        """The folds of each repeat, as positions in `X`."""
        folds = self._data.folds
        find_positions = folds.development_indices.searchsorted
        repeats = []
        for split_indices in folds.repeats:
            splits = [folds.splits[index] for index in split_indices] + folds.unused_splits
            repeats.append([(find_positions(train), find_positions(test)) for train, test in splits])
        return repeats

    @property
    def splits(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """The folds of the first repeat, for scikit-learn's `cv`."""
        return self.repeats[0]

    def pipeline(self, cell: str) -> Pipeline:
        """Return one of the compared pipelines, unfitted.

        Parameters
        ----------
        cell : str
            Its name in the leaderboard, such as "knn/smote/xgboost".

        Returns
        -------
        imblearn.pipeline.Pipeline
            An estimator that gives the workflow's predictions when fitted on `X` and `y` with the same folds.

        Raises
        ------
        foldwise.errors.InputError
            If `cell` is not in the leaderboard.
        """
        if cell not in self.leaderboard.index:
            suggestion = format_suggestion(cell, self.leaderboard.index)
            raise InputError(f"{cell!r} is not a pipeline of this study. {suggestion}")
        pipeline_factory = self._data.pipeline_factory
        self._add_import_path()
        return make_estimator(pipeline_factory, self._read_result(cell).spec)

    def impute(self, frame: Any, imputer: str | None = None, *, indicators: bool = False) -> Any:
        """Fill the missing values of new rows with the project's `fills` and one of its imputers.

        The imputer is fitted once, on the project's labelled rows. The target is neither used nor filled. An
        `InputWarning` names the columns in which values remain missing, such as free text.

        Parameters
        ----------
        frame : DataFrame
            Raw rows, as a pandas, polars or Arrow table. It is not modified.
        imputer : str, optional
            The name of an imputer of the grid. The default is the verdict's `best_restoring_imputer`, or else the
            best-ranked one that estimates values, or else `auto`.
        indicators : bool, default=False
            Whether to append a boolean column `NAME (was missing)` for each filled column.

        Returns
        -------
        DataFrame
            The rows, columns, dtypes and observed values of `frame`, with the imputed values.

        Raises
        ------
        foldwise.errors.InputError
            If `imputer` is not in the grid or cannot fill a table, or if `frame` cannot be read as the project's rows.

        See Also
        --------
        foldwise.impute : Fill a table from its own rows, without a project.
        """
        specs = [self._read_result(name).spec for name in self.leaderboard.drop_duplicates("imputer").index]
        best_name = self.verdict.get("best_restoring_imputer") if self._has_verdict() else None
        component = select_imputer({spec.imputer.name: spec.imputer for spec in specs}, imputer, best_name=best_name)
        if component.name not in self._fitted_imputers:
            self._add_import_path()
            self._fitted_imputers[component.name] = fit_imputer(self._data, component, specs[0].seed)
        fitted_imputer = self._fitted_imputers[component.name]
        return impute_new_rows(fitted_imputer, frame, target_name=self._data.target_name, indicators=indicators)

    def _add_import_path(self) -> None:
        if str(self.folder) not in sys.path:
            sys.path.append(str(self.folder))  # for the project's custom modules

    def diff(self, other: Study | str | int | None = None) -> PrintableDiff:
        """Say what changed since another run, and whether this one is better, as `foldwise diff` does.

        Parameters
        ----------
        other : Study or str or int, optional
            Run A: a study of any directory, or a run name, model version or alias of this project. The default is the
            previous run. Each study stands for the last whole run at the time when it was created.

        Returns
        -------
        dict
            The content of `diff.json`, with this study as run B. It prints as sentences.

        Raises
        ------
        foldwise.errors.InputError
            If there is no earlier run, or if `other` names none.
        """
        run_b = RunLocation(self.folder, self._run_id)
        if isinstance(other, Study):
            return compare_locations(RunLocation(other.folder, other._run_id), run_b)
        return compare_locations(None if other is None else RunLocation(self.folder, str(other)), run_b)

    def _read_result(self, pipeline_name: str) -> PipelineResult:
        return PipelineResult.read(self._require_path(paths.PIPELINES_DIRECTORY / pipeline_name / "metrics.json"))

    def _uses_unfilled_features(self) -> bool:
        """Return whether a feature set asks for the values from before the imputation rules."""
        pipeline_names = self.leaderboard.drop_duplicates("feature_set").index
        feature_sets = [self._read_result(name).spec.feature_set for name in pipeline_names]
        return not all(get_column_options(feature_set).certain_fills for feature_set in feature_sets)

    def _has_verdict(self) -> bool:
        """A run that stopped at the leaderboard has none."""
        return (self.folder / VERDICT_FILE).exists()

    def _select_best_pipelines(self) -> pd.DataFrame:
        [deviation_column] = [name for name in self.leaderboard if name.endswith("_sd")]
        displayed_metrics = [*task.metrics.displayed_names for task in list_tasks()]
        columns = [deviation_column.removesuffix("_sd"), deviation_column, *displayed_metrics, "contender", "status"]
        return self.leaderboard.filter(dict.fromkeys(columns)).head(DISPLAYED_PIPELINE_COUNT)

    def _list_blocks(self) -> list[str | pd.DataFrame]:
        opening = self.verdict.list_headline_blocks() if self._has_verdict() else [f"Study({str(self.folder)!r})"]
        return [
            *opening,
            "The first rows of the leaderboard, which scores single pipelines:",
            self._select_best_pipelines(),
        ]

    def __repr__(self) -> str:
        return format_text(self._list_blocks())

    def _repr_html_(self) -> str:
        return format_html(self._list_blocks())
