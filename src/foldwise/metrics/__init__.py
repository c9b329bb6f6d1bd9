"""The metrics, their per-row contributions and confidence intervals, and the analysis of thresholds."""
