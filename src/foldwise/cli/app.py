"""The subcommands and their options. Their implementations are imported lazily, so that `--help` is instant."""

import argparse
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

import foldwise
from foldwise import paths
from foldwise.errors import InputError
from foldwise.utils.formatting import format_values
lazy from foldwise.cli.diff_command import run_diff
lazy from foldwise.cli.impute_command import run_impute
lazy from foldwise.cli.model_commands import (
    BatchArguments,
    log_evaluation_run,
    open_model_directory,
    run_comparison,
    run_evaluate,
    run_predict,
)
lazy from foldwise.cli.outdated_results import warn_if_outdated
lazy from foldwise.config.reference import render_config_reference
lazy from foldwise.config.size import checked
lazy from foldwise.execution.lock import lock_project
lazy from foldwise.execution.manifest import clean_results
lazy from foldwise.execution.preview import PLAN_VARIABLE
lazy from foldwise.execution.result_sources import REGISTERED_MODEL_RESULT
lazy from foldwise.project import create_example_project, create_project
lazy from foldwise.report.evaluation_report import choose_output_directory
lazy from foldwise.restore.project import restore_project
lazy from foldwise.tracking.deployment import promote_version
lazy from foldwise.tracking.history import format_run, search_history
lazy from foldwise.tracking.project import open_project_store
lazy from foldwise.tracking.registry import CURRENT_ALIAS
lazy from foldwise.tracking.ui import serve_ui

app = typer.Typer(
    help="Compare imputers, resamplers and models on your tables, and use the best model.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

SNAKEMAKE_CONTEXT_SETTINGS = {"allow_extra_args": True, "ignore_unknown_options": True}
SourceArgument = Annotated[
    Path, typer.Argument(metavar="FILE_OR_DIR", help="A flat table, or a directory like data_dir.")
]
ModelOption = Annotated[
    str | None,
    typer.Option(
        metavar="DIR", help=f"A saved model, by default {paths.MODEL_DIRECTORY}, or a registered one: @champion, @3."
    ),
]
DecimalOption = Annotated[str | None, typer.Option(metavar="CHAR", help="The file's decimal separator, if ambiguous.")]
EncodingOption = Annotated[str | None, typer.Option(metavar="NAME", help="The file's encoding, such as gbk.")]
SheetOption = Annotated[str | None, typer.Option(metavar="NAME", help="The sheet of a workbook.")]
HeaderOption = Annotated[int | None, typer.Option(metavar="ROWS", help="The number of header rows, or 0 for none.")]
FooterOption = Annotated[int | None, typer.Option(metavar="ROWS", help="The number of final rows that are not data.")]
TableOption = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=FILE", help="The directory's file for a training table, if ambiguous. Repeatable."),
]


def _print_lines(lines: list[str]) -> None:
    print("\n".join(lines))


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print(f"foldwise {foldwise.__version__}")
        raise typer.Exit


@app.callback()
def _declare_global_options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    pass


@app.command("init")
def initialize_project(
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="The project directory to write.")],
    data: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your table. Without it, the telco example.")
    ] = None,
    target: Annotated[str | None, typer.Option(metavar="COLUMN", help="The column to predict.")] = None,
    id_column: Annotated[
        str | None, typer.Option("--id", metavar="COLUMN", help="The column that identifies a row.")
    ] = None,
    task: Annotated[str | None, typer.Option(help="classification or regression. By default it is inferred.")] = None,
    predict: Annotated[Path | None, typer.Option(metavar="FILE", help="Rows to predict.")] = None,
    drop: Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="Exclude a column. Repeatable.")] = None,
    keep: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Use a column that would be excluded. Repeatable.")
    ] = None,
    missing: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="A marker of missing values. Repeatable.")
    ] = None,
    sample_weight: Annotated[str | None, typer.Option(metavar="COLUMN", help="The weight of each row.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Overwrite the project's Snakefile and config.")] = False,
) -> None:
    """Read your data, show its inferred schema, and write a project directory."""
    options = {
        "target": target,
        "task": task,
        "id": id_column,
        "drop": drop,
        "keep": keep,
        "missing": missing,
        "sample_weight": sample_weight,
    }
    config = {key: value for key, value in options.items() if value}
    if data and target:
        print(create_project(directory, data, config, predict_path=predict, force=force))
    elif data or predict or config:
        raise InputError("A project on your own data needs both --data and --target.")
    else:
        print(create_example_project(directory, force=force))


def _check_config_files(arguments: list[str]) -> None:
    """Check the files of `--configfile`, which Snakemake evaluates before it reads the Snakefile."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--configfile", "--configfiles", nargs="*", action="extend", default=[])
    options, _ = parser.parse_known_args(arguments)
    for path in options.configfile:
        checked(path)


def _exec_snakemake(arguments: list[str]) -> None:
    # In a read-only directory this gives our error, and not Snakemake's traceback.
    paths.STATE_DIRECTORY.mkdir(parents=True, exist_ok=True)
    _check_config_files(arguments)
    has_profile = any(argument.startswith("--profile") for argument in arguments)
    core_arguments = [] if has_profile else ["--cores", "all"]
    os.execv(sys.executable, [sys.executable, "-m", "snakemake", *core_arguments, *arguments])


@app.command("run", context_settings=SNAKEMAKE_CONTEXT_SETTINGS, add_help_option=False)
def run_workflow(context: typer.Context) -> None:
    """Run Snakemake with these arguments, by default on all cores."""
    _exec_snakemake(context.args)


@app.command("plan", context_settings=SNAKEMAKE_CONTEXT_SETTINGS)
def show_plan(context: typer.Context) -> None:
    """Say what `foldwise run` would rerun with these arguments, why, and about how long it would take."""
    os.environ[PLAN_VARIABLE] = "1"
    _exec_snakemake(["--dry-run", *context.args])


@app.command("predict")
def predict_rows(
    source: SourceArgument,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="A .csv, .tsv, .xlsx or .parquet file.")
    ],
    explain: Annotated[bool, typer.Option("--explain", help="Add each row's top reasons.")] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with status 3 if there is a drift alert.")] = False,
    model: ModelOption = None,
    decimal: DecimalOption = None,
    encoding: EncodingOption = None,
    sheet: SheetOption = None,
    header: HeaderOption = None,
    footer: FooterOption = None,
    table: TableOption = None,
) -> None:
    """Predict new raw rows with the final model, and check them for drift."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # blocks of rows are predicted in parallel instead
    batch = BatchArguments(
        path=source, decimal=decimal, encoding=encoding, sheet=sheet, header=header, footer=footer, tables=table or []
    )
    with open_model_directory(model) as model_directory:
        messages, exit_status = run_predict(model_directory, batch, output, explain=explain, strict=strict)
    _print_lines(messages)
    raise typer.Exit(exit_status)


@app.command("evaluate")
def evaluate_rows(
    source: SourceArgument,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="DIR", help="For the report. By default a new one in evaluations/."),
    ] = None,
    log: Annotated[bool, typer.Option(help="Log a run to the project's MLflow store.")] = True,
    model: ModelOption = None,
    against: Annotated[
        str | None, typer.Option(metavar="DIR", help="Another model to compare it with on these rows: @champion, @2.")
    ] = None,
    decimal: DecimalOption = None,
    encoding: EncodingOption = None,
    sheet: SheetOption = None,
    header: HeaderOption = None,
    footer: FooterOption = None,
    table: TableOption = None,
) -> None:
    """Score the final model on labelled rows: metrics, calibration, subgroups and drift."""
    batch = BatchArguments(
        path=source, decimal=decimal, encoding=encoding, sheet=sheet, header=header, footer=footer, tables=table or []
    )
    output = output or choose_output_directory(source)
    if against is None:
        with open_model_directory(model) as model_directory:
            _print_lines(run_evaluate(model_directory, batch, output))
    else:
        _print_lines(run_comparison(model, against, batch, output))
    if log:
        print(log_evaluation_run(output))


@app.command("impute")
def impute_table(
    source: Annotated[Path, typer.Argument(metavar="FILE", help="Any table. It needs no project and no target.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="A .csv, .tsv, .xlsx or .parquet file.")
    ],
    method: Annotated[str, typer.Option(metavar="NAME", help="The imputer.")] = "auto",
    draws: Annotated[
        int | None, typer.Option(metavar="M", help="Stack M random imputations, for inference by Rubin's rules.")
    ] = None,
    indicators: Annotated[bool, typer.Option("--indicators", help="Add columns that mark the filled values.")] = False,
    group_by: Annotated[str | None, typer.Option(metavar="COLUMN", help="The entity of each row of a panel.")] = None,
    time_by: Annotated[str | None, typer.Option(metavar="COLUMN", help="The time of each row.")] = None,
    missing: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="A marker of missing values, such as -999. Repeatable.")
    ] = None,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Neither fill nor use this column. Repeatable.")
    ] = None,
    columns: Annotated[
        str | None, typer.Option(metavar="YAML", help="The config's `columns`, such as '{zip: category}'.")
    ] = None,
    seed: Annotated[int, typer.Option(help="The seed of all random choices.")] = 0,
    decimal: DecimalOption = None,
    encoding: EncodingOption = None,
    sheet: SheetOption = None,
    header: HeaderOption = None,
    footer: FooterOption = None,
) -> None:
    """Fill the missing values of a table, and measure how well each column is restored."""
    file_options = {"decimal": decimal, "encoding": encoding, "sheet": sheet, "header": header, "footer": footer}
    options = {
        "method": method,
        "draws": draws,
        "indicators": indicators,
        "group_by": group_by,
        "time_by": time_by,
        "missing": missing or [],
        "exclude": exclude or [],
        "seed": seed,
    }
    _print_lines(run_impute(source, output, options, columns, file_options))


@app.command("promote")
def promote_model(
    version: Annotated[str | None, typer.Argument(metavar="[VERSION]", help="The default is `current`.")] = None,
) -> None:
    """Move the alias `champion`, which deployments load. Nothing else moves it."""
    if version is None or version.lstrip("@") == CURRENT_ALIAS:
        warn_if_outdated(REGISTERED_MODEL_RESULT)
    with open_project_store() as store:
        _print_lines(promote_version(store, version))


@app.command("diff")
def show_diff(
    reference_a: Annotated[
        str | None,
        typer.Argument(metavar="[A]", help="A run's name or id, a model version or an alias. By default the previous."),
    ] = None,
    reference_b: Annotated[
        str | None, typer.Argument(metavar="[B]", help="Another run. By default the latest.")
    ] = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="The directory for diff.json and diff.html.")
    ] = paths.DIFF_DIRECTORY,
) -> None:
    """Say what changed from run A to run B, and whether B is better, worse or the same."""
    if reference_b is None:
        warn_if_outdated(REGISTERED_MODEL_RESULT)
    run_diff(reference_a, reference_b, output)


@app.command("history")
def show_history(
    text: Annotated[
        str, typer.Argument(metavar="[TEXT]", help="A run's name, id, model version or alias, or text in its line.")
    ] = "",
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="DIR", help="Write the latest match here, as a project.")
    ] = None,
) -> None:
    """List this project's runs, or restore one as a project that reproduces it."""
    with open_project_store() as store:
        runs = search_history(store, text)
        if output is None:
            _print_lines([format_run(run) for run in runs])
        else:
            _print_lines([format_run(runs[0]), *restore_project(store, runs[0], output)])


@app.command("ui")
def open_ui(
    port: Annotated[int | None, typer.Option(help="The default is 5000, or any free port if that is in use.")] = None,
) -> None:
    """Serve the MLflow UI for this project's runs, on loopback only."""
    serve_ui(port)


@app.command("keys")
def list_config_keys() -> None:
    """List every key of the config."""
    print(render_config_reference())


@app.command("clean")
def clean_project() -> None:
    """Delete the results, but keep MLflow's history: runs, notes, artifacts and registered models."""
    # Any other workflow may have a results/ directory too.
    if not (paths.MANIFEST_FILE.exists() or paths.STATE_DIRECTORY.exists()):
        raise InputError("foldwise has not run in this directory, so there is nothing to clean.")
    with lock_project():
        foreign_files = clean_results()
    print(f"Cleaned. {paths.STORE_FILE} and {paths.ARTIFACTS_DIRECTORY} are kept.")
    if foreign_files:
        print(f"Also kept, since foldwise did not write them: {format_values(map(str, foreign_files))}.")
