"""`time_budget`: the order of the pipelines, the expected durations of jobs, and which optional jobs may run."""
