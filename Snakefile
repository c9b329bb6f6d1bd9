from snakemake.utils import min_version

from foldwise import WORKFLOW
from foldwise.config.size import checked

min_version("9.27")


configfile: checked(f"{workflow.basedir}/config/config.yaml")


include: WORKFLOW


# Partial targets: merge, leaderboard, track, predict, report. The target `stress` is not part of `all`.
rule all:
    input:
        EVERYTHING,
