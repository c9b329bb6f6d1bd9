"""The comparison with the previous run, and the predictions that each run stores for it."""


rule snapshot:
    input:
        dataset=rules.merge.output.dataset,
        folds=rules.split.output.folds,
        results=expand_pipelines(rules.score.output.result),
        out_of_fold=expand_pipelines(rules.score.output.out_of_fold),
        selection=rules.choose.output.selection,
    output:
        snapshot=paths.SNAPSHOT_FILE,
        row_key=f"{WORK}/row_key.txt",
    params:
        objective=OBJECTIVE,
        tune_decisions=cfg.decisions,
        margin=lambda wildcards: cfg.margin,
        key=job_graph.register_rule("snapshot", CachePolicy()),
    log:
        f"{LOGS}/snapshot.log",
    priority: 3
    resources:
        **get_resources(megabytes=4, seconds=0.1),
    run:
        runner.run_job(Job.from_rule(rule, input, output, params, wildcards, log))


rule log_diff:
    input:
        marker=rules.publish.output.marker,
        snapshot=rules.snapshot.output.snapshot,
        row_key=rules.snapshot.output.row_key,
        verdict=rules.verdict.output.verdict,
        report_page=PUBLISHED_REPORT,
    output:
        changes=paths.CHANGES_FILE,
    params:
        has_holdout=bool(cfg.holdout),
        key=job_graph.register_rule("log_diff"),
    log:
        f"{LOGS}/log_diff.log",
    localrule: True
    run:
        run_tracking_job(Job.from_rule(rule, input, output, params, wildcards, log))
