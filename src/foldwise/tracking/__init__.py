"""Copying result files into MLflow, managing the registered model, and starting MLflow's UI.

The workflow calls `sync`. The commands that follow a run use `project`, `deployment`, `history` and `ui`.
"""
