"""The HTML reports and the per-pipeline figures, with each table and figure also written as a file."""
