"""The subprocess of a `BundledModel`: reads pickled requests from stdin, and writes pickled responses to stdout.

A request is a pair: the rows or tables, and the params.
A response is a pair: a frame of predictions or an error message, and the warnings. This script may run under the
earlier Python that saved the model, so it imports only the standard library and uses no syntax newer than Python 3.12.
"""

import importlib
import io
import os
import pickle
import signal
import sys
import warnings
from typing import cast


def _describe_warning(record: warnings.WarningMessage) -> tuple[str, list[str], str, int]:
    """Return the message, the import paths of the category and its base classes, the file name and the line number."""
    category_paths = [f"{base.__module__}:{base.__qualname__}" for base in record.category.__mro__]
    return str(record.message), category_paths, record.filename, record.lineno


def serve_requests(code_directory: str, loader_module: str, model_path: str) -> None:
    """Answer requests until stdin is closed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The caller handles Ctrl-C.
    requests = cast(io.BufferedReader, sys.stdin.buffer)
    responses = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # what libraries print must not corrupt the responses
    sys.path.insert(0, code_directory)
    model = None
    while requests.peek(1):
        data, params = pickle.load(requests)
        with warnings.catch_warnings(record=True) as records:
            try:
                if model is None:
                    model = importlib.import_module(loader_module)._load_pyfunc(model_path)
                response = model.predict(data, params) if params else model.predict(data)
            except Exception as error:
                response = str(error)
        pickle.dump((response, [_describe_warning(record) for record in records]), responses)
        responses.flush()


if __name__ == "__main__":
    serve_requests(*sys.argv[1:])
