"""The final model: select its pipelines, refit them on all rows, package it, write the verdict, and predict."""

# The jobs must be known before the selection, so there is a `refit` job for each pipeline that could be selected.
MAX_ENSEMBLE_SIZE = min(cfg.ensemble_size, len(grid.pipelines)) if cfg.final == "ensemble" else 1
MEMBER_FILE = f"{WORK}/members/{{rank}}.json"
MEMBER_FILES = expand(MEMBER_FILE, rank=range(MAX_ENSEMBLE_SIZE))
# The long jobs after the comparison are split into shards that run in parallel. A small grid would gain little from
# that, and pay for scheduling them.
MAX_SHARD_COUNT = 4
PIPELINES_PER_SHARD = 20
SHARD_COUNT = min(MAX_SHARD_COUNT, 1 + len(grid.pipelines) // PIPELINES_PER_SHARD)
SHARD_CACHE_POLICY = CachePolicy(ignored_inputs=["dataset"], wildcards=["shard"])


rule choose:
    input:
        **{
            f"finalist_scores_{rank}": expand(rules.bag.output.scores, rank=rank, fold=range(cfg.fold_job_count))
            for rank in range(FINALIST_COUNT)
        },
        finalists=[rules.shortlist.output.specs] if FINALIST_COUNT else [],
        folds=rules.split.output.folds,
        results=expand_pipelines(rules.score.output.result),
        out_of_fold=expand_pipelines(rules.score.output.out_of_fold),
        table=rules.merge.output.table,
        race=FINAL_RACE_STATES,
        leaderboard=rules.leaderboard.output.table,
    output:
        **{f"member_{rank}": path for rank, path in enumerate(MEMBER_FILES)},
        selection=f"{WORK}/selection.pkl",
        predictions="results/held_out.csv",
    params:
        strategy=create_literal_param(cfg.final),
        objective=OBJECTIVE,
        tune_decisions=cfg.decisions,
        ensemble_size=cfg.ensemble_size,
        allow_training_rows=cfg.allow_training_rows,
        seed=cfg.seed,
        code_keys=compute_pipeline_code_keys,
        key=job_graph.register_rule("choose", CachePolicy(ignored_inputs=["leaderboard"])),
    log:
        f"{LOGS}/choose.log",
    priority: 8
    resources:
        **get_resources(megabytes=1 + len(grid.pipelines) / 20, seconds=0.2),
    run:
        runner.run_job(Job.from_rule(rule, input, output, params, wildcards, log))


rule refit:
    input:
        dataset=rules.merge.output.dataset,
        data_fingerprints=get_data_fingerprints(IMPUTER_NAMES),
        folds=rules.split.output.folds,
        new_rows=get_new_rows_input(IMPUTER_NAMES),
        member=MEMBER_FILE,
    output:
        fitted_pipeline=f"{WORK}/refit/{{rank}}.pkl",
        holdout_scores=f"{WORK}/holdout/{{rank}}.pkl",
    params:
        key=job_graph.register_rule("refit", FIT_CACHE_POLICY),
    log:
        f"{LOGS}/refit+{{rank}}.log",
    priority: 8
    resources:
        **get_resources(megabytes=10, seconds=3 * FITS_PER_FOLD * (2 if cfg.holdout else 1)),
    run:
        runner.run_job(Job.from_rule(rule, input, output, params, wildcards, log))


rule package:
    input:
        dataset=rules.merge.output.dataset,
        folds=rules.split.output.folds,
        selection=rules.choose.output.selection,
        members=MEMBER_FILES,
        fitted_pipelines=expand(rules.refit.output.fitted_pipeline, rank=range(MAX_ENSEMBLE_SIZE)),
        holdout_scores=expand(rules.refit.output.holdout_scores, rank=range(MAX_ENSEMBLE_SIZE)),
    output:
        model=update(directory(paths.MODEL_DIRECTORY)),  # The script replaces it atomically.
        fingerprint=f"{WORK}/model_id.txt",
        summary=report("results/final.json", caption="../report/final.rst", category="Results"),
    params:
        objective=OBJECTIVE,
        seed=cfg.seed,
        predict_file=PREDICT_FILE_CONFIG,
        subgroups=create_literal_param(cfg.subgroups),
        coverage=cfg.coverage,
        generated=cfg.uses_sample_data,
        key=job_graph.register_rule("package", CachePolicy(get_untracked_params=compute_installation_key)),
    log:
        f"{LOGS}/package.log",
    priority: 8
    resources:
        **get_resources(megabytes=10, seconds=0.2),
    run:
        package_job = Job.from_rule(rule, input, output, params, wildcards, log)
        package_job.params["installation_key"] = compute_installation_key()
        runner.run_job(package_job, uses_mlflow=True)


rule find_leakage:
    input:
        dataset=rules.merge.output.dataset,
        data_fingerprints=[rules.merge.output.labelled_fingerprint, rules.merge.output.rescoring_fingerprint],
        folds=rules.split.output.folds,
    output:
        candidates=f"{WORK}/leakage_candidates.pkl",
    params:
        seed=cfg.seed,
        key=job_graph.register_rule("find_leakage", FIT_CACHE_POLICY),
        retry=runner.create_retry_param("find_leakage"),
    log:
        f"{LOGS}/find_leakage.log",
    priority: 6
    resources:
        **get_resources(megabytes=10, seconds=3),
    run:
        runner.run_fit(Job.from_rule(rule, input, output, params, wildcards, log))


rule predict_without:
    input:
        dataset=rules.merge.output.dataset,
        data_fingerprints=get_data_fingerprints(IMPUTER_NAMES),
        folds=rules.split.output.folds,
        new_rows=get_new_rows_input(IMPUTER_NAMES),
        candidates=rules.find_leakage.output.candidates,
        leader=LEADER_FILE,
    output:
        scores=f"{WORK}/predict_without/{{rank}}/{{shard}}.pkl",
    params:
        shard_count=SHARD_COUNT,
        key=job_graph.register_rule("predict_without", SHARD_CACHE_POLICY),
        retry=runner.create_retry_param("predict_without"),
    log:
        f"{LOGS}/predict_without+{{rank}}+{{shard}}.log",
    priority: 7
    resources:
        **get_resources(megabytes=10, seconds=15),
    run:
        runner.run_fit(Job.from_rule(rule, input, output, params, wildcards, log))


rule score_without:
    input:
        folds=rules.split.output.folds,
        candidates=rules.find_leakage.output.candidates,
        scores=expand(rules.predict_without.output.scores, rank=range(LEADER_COUNT), shard=range(SHARD_COUNT)),
    output:
        estimate=f"{WORK}/score_without.pkl",
    params:
        objective=OBJECTIVE,
        tune_decisions=cfg.decisions,
        seed=cfg.seed,
        shard_count=SHARD_COUNT,
        key=job_graph.register_rule("score_without", CachePolicy()),
        retry=runner.create_retry_param("score_without"),
    log:
        f"{LOGS}/score_without.log",
    priority: 8
    resources:
        **get_resources(megabytes=2, seconds=0.2),
    run:
        runner.run_fit(Job.from_rule(rule, input, output, params, wildcards, log))


rule score_schemes:
    input:
        dataset=rules.merge.output.dataset,
        data_fingerprints=get_data_fingerprints(IMPUTER_NAMES),
        rescoring_fingerprint=rules.merge.output.rescoring_fingerprint,
        folds=rules.split.output.folds,
        new_rows=get_new_rows_input(IMPUTER_NAMES),
        members=MEMBER_FILES[:RESCORED_MODEL_COUNT],
    output:
        estimates=f"{WORK}/score_schemes.pkl",
    params:
        objective=OBJECTIVE,
        tune_decisions=cfg.decisions,
        seed=cfg.seed,
        key=job_graph.register_rule("score_schemes", FIT_CACHE_POLICY),
        retry=runner.create_retry_param("score_schemes"),
    log:
        f"{LOGS}/score_schemes.log",
    priority: 8
    resources:
        **get_resources(megabytes=10, seconds=45),
    run:
        runner.run_fit(Job.from_rule(rule, input, output, params, wildcards, log))


rule audit:
    input:
        dataset=rules.merge.output.dataset,
        data_fingerprints=get_imputer_data_fingerprints,
        folds=rules.split.output.folds,
        new_rows=get_imputer_new_rows_input,
    output:
        scores=f"{WORK}/audit/{{imputer}}.pkl",
    params:
        imputer=create_component_param("imputer"),
        many_levels=cfg.many_levels,
        seed=cfg.seed,
        code=create_code_param("imputer"),
        key=job_graph.register_rule("audit", FIT_CACHE_POLICY),
        retry=runner.create_retry_param("audit"),
    log:
        f"{LOGS}/audit+{{imputer}}.log",
    priority: 3
    resources:
        **get_resources(megabytes=5, seconds=1),
    run:
        runner.run_fit(Job.from_rule(rule, input, output, params, wildcards, log))


rule verdict:
    input:
        dataset=rules.merge.output.dataset,
        folds=rules.split.output.folds,
        results=expand_pipelines(rules.score.output.result),
        comparison=rules.leaderboard.output.comparison,
        selection=rules.choose.output.selection,
        model_summary=rules.package.output.summary,
        leakage_free_estimate=rules.score_without.output.estimate,
        alternative_estimates=rules.score_schemes.output.estimates,
        imputation_scores=expand(rules.audit.output.scores, imputer=IMPUTER_NAMES),
    output:
        verdict=report("results/verdict.json", caption="../report/verdict.rst", category="Results"),
    params:
        objective=OBJECTIVE,
        key=job_graph.register_rule("verdict", CachePolicy()),
    log:
        f"{LOGS}/verdict.log",
    priority: 8
    localrule: True
    run:
        runner.run_job(Job.from_rule(rule, input, output, params, wildcards, log))


rule predict:
    input:
        model=rules.package.output.model,
        model_fingerprint=rules.package.output.fingerprint,
        rows=rules.new_rows.output.rows,
        verdict=rules.verdict.output.verdict,
    output:
        predictions="results/predictions.csv",
        submission="results/submission.csv",
        evaluation=directory(paths.EVALUATION_DIRECTORY),  # empty unless the rows have labels
    params:
        submission_labels=cfg.submission.labels,
        source_file=create_literal_param((cfg.predict or cfg.train).file),
        key=job_graph.register_rule("predict", CachePolicy(ignored_inputs=["model", "verdict"])),
    log:
        f"{LOGS}/predict.log",
    priority: 3
    resources:
        **get_resources(megabytes=10, seconds=0.5),
    run:
        runner.run_job(Job.from_rule(rule, input, output, params, wildcards, log))
