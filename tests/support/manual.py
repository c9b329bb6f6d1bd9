"""Running the code blocks of a Markdown page, as a reader would paste them."""

import os
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from markdown_it import MarkdownIt

from tests.support.processes import BIN_DIRECTORY, find_free_port, run_server
from tests.support.projects import REPOSITORY_ROOT

DOCUMENTED_PORT = "5001"
NUMBER_PATTERN = r"\d+(?:[.,]\d+)*"


def read_code_blocks(page_name):
    """Return the language and the text of each code block. An indented block has the language ''."""
    tokens = MarkdownIt().parse((REPOSITORY_ROOT / page_name).read_text(encoding="utf-8"))
    return [(token.info, token.content) for token in tokens if token.type in ("fence", "code_block")]


def read_code_lines(page_name):
    return {line for _, text in read_code_blocks(page_name) for line in text.splitlines()}


def normalize_output(text):
    """Replace each number with 0, and each run of whitespace with one space."""
    return " ".join(re.sub(NUMBER_PATTERN, "0", text).split())


def contains_excerpt(output, excerpt):
    """Return whether `output` has the words of `excerpt`, in which `...` matches any text and a number any number."""
    pattern = ".*".join(re.escape(normalize_output(part)) for part in excerpt.split("..."))
    return re.search(pattern, normalize_output(output)) is not None


class PageRun:
    """A run of a page's blocks, in order. The working directory carries over from block to block.

    `bash` and `python` blocks must succeed. A `text` block must be an excerpt of the previous block's output. Any other
    language is an error. The lines in `skipped_commands` are not run. The block that has the line `server_command`
    runs in the background until the page ends.
    """

    def __init__(self, page_name, directory, *, skipped_commands=(), server_command=None, env=None):
        self.page_name = page_name
        self.directory = directory
        self.skipped_commands = set(skipped_commands)
        self.server_command = server_command
        self.outputs = {}
        self.stale_excerpts = []
        self._state_path = directory / ".working_directory"
        self._port = str(find_free_port())
        self._environment = os.environ | {"PATH": f"{BIN_DIRECTORY}:{os.environ['PATH']}"} | (env or {})

    def run_blocks(self):
        assert self.skipped_commands <= read_code_lines(self.page_name)
        runners = {"bash": self._run_shell, "python": self._run_python}
        output = ""
        with ExitStack() as stack:
            for language, text in read_code_blocks(self.page_name):
                if self.server_command in text.splitlines():
                    command = ["bash", "-c", self._replace_port(text)]
                    stack.enter_context(run_server(command, self.directory, f"http://127.0.0.1:{self._port}/ping"))
                elif language != "text":
                    output = self.outputs[text] = runners[language](text)
                elif not contains_excerpt(output, text):
                    self.stale_excerpts.append(f"{self.page_name} shows:\n{text}\nThe output is:\n{output}")
        return self

    def assert_excerpts_match(self):
        assert not self.stale_excerpts, "\n".join(self.stale_excerpts)

    def get_output(self, code):
        """Return the output of the only block that contains `code`."""
        [output] = [output for text, output in self.outputs.items() if code in text]
        return output

    def _replace_port(self, script):
        return re.sub(rf"\b{DOCUMENTED_PORT}\b", self._port, script)

    def _run_shell(self, script):
        lines = [line for line in self._replace_port(script).splitlines() if line not in self.skipped_commands]
        script = "\n".join(["trap 'pwd > \"$0\"' EXIT", *lines])
        output = self._run_command(["bash", "-euo", "pipefail", "-c", script, self._state_path])
        self.directory = Path(self._state_path.read_text().strip())
        return output

    def _run_python(self, code):
        return self._run_command([sys.executable, "-c", code])

    def _run_command(self, command):
        process = subprocess.run(
            command,
            cwd=self.directory,
            env=self._environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=1500,
            check=False,
        )
        assert process.returncode == 0, process.stdout
        assert "Traceback" not in process.stdout, process.stdout
        return process.stdout
