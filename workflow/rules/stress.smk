"""The target `stress`: the imputers with additional missing values, and the final model without an important column."""

MISSINGNESS_MECHANISMS = ("mcar", "mar", "mnar")
MASKED_PERCENTAGES = (10, 30, 50)


rule hide:
    input:
        dataset=rules.merge.output.dataset,
        data_fingerprints=get_imputer_data_fingerprints,
        folds=rules.split.output.folds,
        new_rows=get_imputer_new_rows_input,
        results=expand_pipelines(rules.score.output.result),
    output:
        estimate=f"{WORK}/hide/{{imputer}}/{{mechanism}}/{{percent}}.pkl",
    params:
        objective=OBJECTIVE,
        tune_decisions=cfg.decisions,
        seed=cfg.seed,
        code_keys=compute_pipeline_code_keys,
        key=job_graph.register_rule("hide", CachePolicy(ignored_inputs=["dataset"])),
        retry=runner.create_retry_param("hide"),
    log:
        f"{LOGS}/hide+{{imputer}}+{{mechanism}}+{{percent}}.log",
    resources:
        **get_resources(megabytes=10, seconds=20),
    run:
        runner.run_fit(Job.from_rule(rule, input, output, params, wildcards, log))


rule lose_columns:
    input:
        dataset=rules.merge.output.dataset,
        data_fingerprints=get_data_fingerprints(IMPUTER_NAMES),
        members=MEMBER_FILES,
        folds=rules.split.output.folds,
        new_rows=get_new_rows_input(IMPUTER_NAMES),
        selection=rules.choose.output.selection,
        explanation=FINAL_EXPLANATION_FILES,
    output:
        column_losses=f"{WORK}/lose_columns.pkl",
    params:
        objective=OBJECTIVE,
        tune_decisions=cfg.decisions,
        key=job_graph.register_rule("lose_columns", FIT_CACHE_POLICY),
        retry=runner.create_retry_param("lose_columns"),
    log:
        f"{LOGS}/lose_columns.log",
    resources:
        **get_resources(megabytes=10, seconds=90),
    run:
        runner.run_fit(Job.from_rule(rule, input, output, params, wildcards, log))


rule stress:
    input:
        folds=rules.split.output.folds,
        results=expand_pipelines(rules.score.output.result),
        estimates=expand(
            rules.hide.output.estimate,
            mechanism=MISSINGNESS_MECHANISMS,
            percent=MASKED_PERCENTAGES,
            imputer=IMPUTER_NAMES,
        ),
        column_losses=rules.lose_columns.output.column_losses,
    output:
        score_table="results/stress.csv",
        column_table="results/stress_columns.csv",
        page="results/stress.html",
        assets=directory(paths.STRESS_DIRECTORY),
    params:
        objective=OBJECTIVE,
        generated=cfg.uses_sample_data,
        key=job_graph.register_rule("stress", CachePolicy()),
    log:
        f"{LOGS}/stress.log",
    localrule: True
    run:
        runner.run_job(Job.from_rule(rule, input, output, params, wildcards, log))
