"""The config schema, its validation messages and its reference page."""
