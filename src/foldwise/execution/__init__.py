"""Execution of the workflow: cache keys, the worker pool, the lock, the manifest and the hooks into Snakemake."""
