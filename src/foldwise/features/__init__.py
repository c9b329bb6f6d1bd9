"""Numeric representations of a typed table, and the feature computations that the estimators share."""
