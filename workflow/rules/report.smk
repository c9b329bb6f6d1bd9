"""The report with the model card, and the analyses that only the report uses."""

DRAFT_INPUTS = {
    "dataset": rules.merge.output.dataset,
    "data_summary": rules.merge.output.summary,
    "folds": rules.split.output.folds,
    "results": expand_pipelines(rules.score.output.result),
    "comparison": rules.leaderboard.output.comparison,
    "explanations": expand_pipelines(rules.explain.output.explanation),
    "imputation_scores": expand(rules.audit.output.scores, imputer=IMPUTER_NAMES),
    "first_fold": rules.impute.output.preprocessed.replace(PREPROCESSOR, select_example_preprocessor()).format(fold=0),
    "selection": rules.choose.output.selection,
}


rule curve:
    input:
        dataset=rules.merge.output.dataset,
        data_fingerprints=get_data_fingerprints(IMPUTER_NAMES),
        folds=rules.split.output.folds,
        new_rows=get_new_rows_input(IMPUTER_NAMES),
        leader=LEADER_FILE,
    output:
        curve=f"{WORK}/curve/{{rank}}/{{shard}}.pkl",
    params:
        objective=OBJECTIVE,
        shard_count=SHARD_COUNT,
        key=job_graph.register_rule("curve", SHARD_CACHE_POLICY),
        retry=runner.create_retry_param("curve"),
    log:
        f"{LOGS}/curve+{{rank}}+{{shard}}.log",
    priority: 4
    resources:
        **get_resources(megabytes=10, seconds=9),
    run:
        runner.run_fit(Job.from_rule(rule, input, output, params, wildcards, log))


rule explain_final:
    input:
        model=rules.package.output.model,
        model_fingerprint=rules.package.output.fingerprint,
        dataset=rules.merge.output.dataset,
        rows=rules.new_rows.output.rows,
    output:
        explanation=f"{WORK}/explain_final/{{shard}}.pkl",
    params:
        shap_rows=cfg.shap_rows,
        seed=cfg.seed,
        shard_count=SHARD_COUNT,
        key=job_graph.register_rule("explain_final", CachePolicy(ignored_inputs=["model"])),
        retry=runner.create_retry_param("explain_final"),
    log:
        f"{LOGS}/explain_final+{{shard}}.log",
    priority: 8
    resources:
        **get_resources(megabytes=10, seconds=0.2),
    run:
        runner.run_fit(Job.from_rule(rule, input, output, params, wildcards, log))


FINAL_EXPLANATION_FILES = expand(rules.explain_final.output.explanation, shard=range(SHARD_COUNT))


rule draft_report:
    input:
        **DRAFT_INPUTS,
    output:
        draft=f"{WORK}/draft_report.pkl",
    params:
        config=PUBLIC_CONFIG,
        code_keys=compute_pipeline_code_keys,
        key=job_graph.register_rule("draft_report", CachePolicy()),
    log:
        f"{LOGS}/draft_report.log",
    priority: 4
    localrule: True
    run:
        runner.run_job(Job.from_rule(rule, input, output, params, wildcards, log))


rule write_report:
    input:
        **DRAFT_INPUTS,
        draft=rules.draft_report.output.draft,
        learning_curves=expand(rules.curve.output.curve, rank=range(LEADER_COUNT), shard=range(SHARD_COUNT)),
        verdict=rules.verdict.output.verdict,
        model_summary=rules.package.output.summary,
        final_explanation=FINAL_EXPLANATION_FILES,
    output:
        page=report(str(paths.REPORT_FILE), caption="../report/report.rst", category="Results"),
        model_card=report(str(paths.MODEL_CARD_FILE), caption="../report/model_card.rst", category="Results"),
        assets=directory(paths.REPORT_DIRECTORY),
    params:
        config=PUBLIC_CONFIG,
        file_hashes=FILE_HASHES,
        shard_count=SHARD_COUNT,
        skipped_pipelines=grid.skipped,
        code_keys=compute_pipeline_code_keys,
        key=job_graph.register_rule("write_report", CachePolicy(get_untracked_params=compute_installation_key)),
    log:
        f"{LOGS}/write_report.log",
    priority: 8
    localrule: True
    run:
        runner.run_job(Job.from_rule(rule, input, output, params, wildcards, log))
