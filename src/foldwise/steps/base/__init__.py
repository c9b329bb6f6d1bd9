"""Base classes of the estimators, with their parameter declaration, input validation and fitting helpers."""
