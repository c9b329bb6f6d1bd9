"""`foldwise plan`: what a run would execute, why, and how long it would take."""

# If this environment variable is set, a dry run prints the plan in place of Snakemake's list of jobs.
PLAN_VARIABLE = "FOLDWISE_PLAN"
