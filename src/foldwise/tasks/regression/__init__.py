"""Everything that is specific to predicting a number. Start at `definition`."""
