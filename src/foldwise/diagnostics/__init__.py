"""Checks of the final model's score (target leakage, drift over time, stress tests), and the verdict on a study."""
