"""Write docs/reference/cli.md from the parser of the `foldwise` command."""

from pathlib import Path

import typer
from typer.core import TyperCommand

from foldwise.cli.app import app

PAGE_PATH = Path(__file__).parents[1] / "docs/reference/cli.md"
INTRODUCTION = """\
# Command line

This page is generated from the parser, and `foldwise COMMAND --help` prints the same text. `foldwise --version` prints
the version. Run the commands in a project's directory, except `init`, `impute` and `keys`, which need no project."""


def render_command(name: str, command: TyperCommand) -> str:
    """Return the section of a subcommand: its description, its usage, and a table of its parameters."""
    context = typer.Context(command)
    arguments = [str(parameter.metavar) for parameter in command.params if parameter.param_type_name == "argument"]
    usage = " ".join(["foldwise", name, *arguments, "[OPTIONS]"])
    paragraphs = [f"## foldwise {name}", str(command.help), f"```text\n{usage}\n```"]
    help_records = [record for parameter in command.params if (record := parameter.get_help_record(context))]
    rows = [f"| `{syntax}` | {' '.join(description.split())} |" for syntax, description in help_records]
    if rows:
        paragraphs.append("\n".join(["| argument or option | description |", "| --- | --- |", *rows]))
    return "\n\n".join(paragraphs)


def render_page() -> str:
    """Return the page as Markdown."""
    commands = typer.main.get_group(app).commands
    return "\n\n".join([INTRODUCTION, *(render_command(name, command) for name, command in commands.items())]) + "\n"


if __name__ == "__main__":
    PAGE_PATH.write_text(render_page(), encoding="utf-8")
