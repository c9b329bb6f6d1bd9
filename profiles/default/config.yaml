# The flags that foldwise needs, so that a plain `snakemake --cores 8` works.
force-use-threads: true  # jobs run in the worker pool; otherwise each would start another Snakemake process
scheduler: greedy
scheduler-subsample: 24  # on a cluster, the scheduler would check the files of every pending job whenever one finishes
keep-going: true  # training continues if the MLflow server is unreachable
rerun-incomplete: true
nolock: true  # foldwise uses an operating-system lock, which a killed run cannot leave behind
rerun-triggers: [mtime, params, code]  # params include a cache key of the data, config, source code and libraries
max-checksum-file-size: 200000000  # a result that was touched or copied is recognised as unchanged by its checksum
