"""Racing: between folds, find the pipelines that are clearly worse. The wildcard `fold` counts the fitted folds."""


rule race:
    input:
        folds=rules.split.output.folds,
        fold_results=get_fitted_folds,
        summaries=get_first_summaries,
        previous=get_previous_round,
    output:
        state=RACE_FILE,
    wildcard_constraints:
        half=r"\d+",
    params:
        pipeline_names=create_literal_param(list(grid.pipelines)),
        job_count=cfg.fold_job_count,
        objective=OBJECTIVE,
        strategy=create_literal_param(cfg.final),
        tune_decisions=cfg.decisions,
        ensemble_size=cfg.ensemble_size,
        allow_training_rows=cfg.allow_training_rows,
        margin=lambda wildcards: cfg.margin,
        seed=cfg.seed,
        key=job_graph.register_rule("race", CachePolicy()),
    log:
        f"{LOGS}/race+{{fold}}+{{half}}.log",
    priority: 8
    resources:
        **get_resources(megabytes=1 + len(grid.pipelines) / 20, seconds=0.2),
    run:
        runner.run_job(Job.from_rule(rule, input, output, params, wildcards, log))


rule resume:
    input:
        dataset=rules.merge.output.dataset,
        data_fingerprints=get_imputer_data_fingerprints,
        folds=rules.split.output.folds,
        new_rows=get_imputer_new_rows_input,
        race=FINAL_RACE_STATES,
    output:
        fold_results=RESUMED_FILE,
    params:
        pipeline=lambda wildcards: get_pipeline_spec(wildcards).to_dict(),
        code=create_code_param(*AXIS_NAMES),
        key=job_graph.register_rule("resume", CachePolicy(ignored_inputs=["dataset"], gate_inputs=["race"])),
        retry=runner.create_retry_param("resume"),
    log:
        f"{LOGS}/resume+{PIPELINE_LOG}.log",
    priority: 6
    resources:
        **get_resources(megabytes=10, seconds=3 * FITS_PER_FOLD * cfg.fold_job_count),
    run:
        runner.run_gated_fit(Job.from_rule(rule, input, output, params, wildcards, log), race_gate.is_resumed)
