"""The comparison of two runs: what changed, and whether the final model and each pipeline improved."""
