"""The Python interface: `foldwise.compare`, which runs the workflow, and `foldwise.Study`, which opens its results."""
