"""The finalists: select the boosters that reach the ensemble, and cross-validate their bagged form."""

MAX_FINALIST_COUNT = 2
BOOSTER_COUNT = sum(contains_booster(pipeline.model) for pipeline in grid.pipelines.values())
# The jobs must be known before the data is read. Those of a small table have nothing to do.
FINALIST_COUNT = min(MAX_FINALIST_COUNT, BOOSTER_COUNT) if cfg.final == "ensemble" and cfg.bags else 0
FINALIST_FILE = f"{WORK}/finalists/{{rank}}.json"


rule shortlist:
    input:
        folds=rules.split.output.folds,
        results=expand_pipelines(rules.score.output.result),
        out_of_fold=expand_pipelines(rules.score.output.out_of_fold),
    output:
        **{f"finalist_{rank}": FINALIST_FILE.format(rank=rank) for rank in range(FINALIST_COUNT)},
        specs=f"{WORK}/finalists.pkl",
    params:
        objective=OBJECTIVE,
        tune_decisions=cfg.decisions,
        ensemble_size=cfg.ensemble_size,
        allow_training_rows=cfg.allow_training_rows,
        bag_count=cfg.bags,
        finalist_count=FINALIST_COUNT,
        code_keys=compute_pipeline_code_keys,
        key=job_graph.register_rule("shortlist", CachePolicy()),
    log:
        f"{LOGS}/shortlist.log",
    priority: 8
    resources:
        **get_resources(megabytes=1 + len(grid.pipelines) / 20, seconds=0.2),
    run:
        runner.run_job(Job.from_rule(rule, input, output, params, wildcards, log))


rule bag:
    input:
        dataset=rules.merge.output.dataset,
        data_fingerprints=get_data_fingerprints(IMPUTER_NAMES),
        folds=rules.split.output.folds,
        new_rows=get_new_rows_input(IMPUTER_NAMES),
        finalist=FINALIST_FILE,
    output:
        scores=f"{WORK}/bag/{{rank}}/{{fold}}.pkl",
    params:
        job_count=cfg.fold_job_count,
        key=job_graph.register_rule("bag", CachePolicy(ignored_inputs=["dataset"], wildcards=["fold"])),
        retry=runner.create_retry_param("bag"),
    log:
        f"{LOGS}/bag+{{rank}}+{{fold}}.log",
    priority: 8
    resources:
        **get_resources(megabytes=10, seconds=3 * FITS_PER_FOLD + 3 * cfg.bags),
    run:
        runner.run_fit(Job.from_rule(rule, input, output, params, wildcards, log))
