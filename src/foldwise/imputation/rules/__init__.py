"""Discovery of the deterministic imputation rules that hold in a table."""
