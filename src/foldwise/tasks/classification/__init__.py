"""Everything that is specific to predicting classes. Start at `definition`."""
