"""From the config to unfitted pipelines: the registry of methods, the grid, the factories and stored estimators."""
