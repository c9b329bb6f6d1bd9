"""Racing: pipelines that are clearly worse after their first folds are not fitted on the others."""
