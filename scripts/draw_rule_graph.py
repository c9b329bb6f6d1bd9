"""Draw the example's rule graph into docs/images/rule-graph.svg, with a box per stage. It needs Graphviz on PATH."""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from foldwise.project import create_example_project

REPOSITORY_ROOT = Path(__file__).parents[1]
OUTPUT_PATH = REPOSITORY_ROOT / "docs/images/rule-graph.svg"
# The files of workflow/rules/ that define each stage's rules.
STAGE_FILES = {
    "Data": ["data.smk"],
    "Comparison": ["grid.smk", "racing.smk"],
    "Final model": ["finalists.smk", "final.smk"],
    "Report": ["report.smk"],
    "Tracking": ["tracking.smk", "diff.smk"],
}
GRAPH_ATTRIBUTES = """
graph [fontname=Helvetica, fontsize=15, labeljust=l, nodesep=0.15, ranksep=0.25, newrank=true]
node [fontname=Helvetica, fontsize=13, shape=box, style="rounded,filled", fillcolor=white, color="#4a6785", height=0.3]
edge [color="#6b7785", arrowsize=0.6]
"""


def run_command(command: list[str], *, input_text: str = "", directory: Path | None = None) -> str:
    """Return the standard output of `command`."""
    process = subprocess.run(command, input=input_text, cwd=directory, stdout=subprocess.PIPE, text=True, check=True)
    return process.stdout


def read_rule_edges() -> set[tuple[str, str]]:
    """Return the (upstream, downstream) rule names of the example, without the edges that a longer path implies."""
    with tempfile.TemporaryDirectory() as directory:
        create_example_project(Path(directory))
        rule_graph = run_command([sys.executable, "-m", "snakemake", "--rulegraph"], directory=Path(directory))
    reduced_graph = run_command(["tred"], input_text=rule_graph)
    graph = json.loads(run_command(["dot", "-Tdot_json"], input_text=reduced_graph))
    rule_names = [node["label"] for node in graph["objects"]]
    edges = {(rule_names[edge["tail"]], rule_names[edge["head"]]) for edge in graph["edges"]}
    return {edge for edge in edges if "all" not in edge}


def read_rule_names(file_names: list[str]) -> set[str]:
    """Return the names of the rules that these files of workflow/rules/ define."""
    source = "\n".join((REPOSITORY_ROOT / "workflow/rules" / name).read_text() for name in file_names)
    return set(re.findall(r"^ *rule (\w+):", source, re.MULTILINE))


def format_graph(edges: set[tuple[str, str]]) -> str:
    """Return the graph in the DOT language, with a cluster per stage."""
    used_rule_names = {name for edge in edges for name in edge}
    lines = [GRAPH_ATTRIBUTES]
    for stage, file_names in STAGE_FILES.items():
        nodes = " ".join(sorted(read_rule_names(file_names) & used_rule_names))
        lines.append(f'subgraph "cluster {stage}" {{ label="{stage}" style=filled color="#e8eef5" {nodes} }}')
    lines += [f"{upstream} -> {downstream}" for upstream, downstream in sorted(edges)]
    return "\n".join(["digraph rules {", *lines, "}"])


if __name__ == "__main__":
    OUTPUT_PATH.write_text(run_command(["dot", "-Tsvg"], input_text=format_graph(read_rule_edges())))
