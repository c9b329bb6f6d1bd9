"""Imputation algorithms on a feature matrix, which the imputers of `foldwise.steps` are composed of."""
