"""The comparison: impute per preprocessor and fold, train per pipeline and fold, then score, explain and plot."""

from foldwise.racing.state import list_rounds

PIPELINE_DIRECTORY = f"{paths.PIPELINES_DIRECTORY}/{PIPELINE}"
ERROR_PLOT = get_task(cfg.task).error_plot.value
FITS_PER_FOLD = 1 + (cfg.tune.trials * cfg.tune.folds if cfg.tune else 0)
# The number of models whose best pipeline gets a learning curve, and is scored without the leakage candidates.
LEADER_COUNT = min(RESCORED_MODEL_COUNT, len(cfg.models))
LEADER_FILE = f"{WORK}/leaders/{{rank}}.json"
RACE_FILE = f"{WORK}/race/{{fold}}/{{half}}.json"
RESUMED_FILE = f"{WORK}/resume/{PIPELINE}.pkl"
# The last round follows all folds, and only revokes eliminations.
RACE_ROUNDS = [*list_rounds(cfg.fold_count), cfg.fold_job_count] if grid.is_raced else []
race_gate = RaceGate(grid.pipelines)
if RACE_ROUNDS:
    hooks.group_wildcards = {"impute": "fold", "train": "fold"}
FINAL_RACE_STATES = get_race_states(cfg.fold_job_count)


rule impute:
    input:
        dataset=rules.merge.output.dataset,
        data_fingerprints=get_imputer_data_fingerprints,
        folds=rules.split.output.folds,
        new_rows=get_imputer_new_rows_input,
        race=get_fold_race_states,
    output:
        preprocessed=f"{WORK}/impute/{PREPROCESSOR}/{{fold}}.pkl",
        fingerprint=f"{WORK}/fingerprint/{PREPROCESSOR}/{{fold}}.pkl",
        summaries=f"{WORK}/summaries/{PREPROCESSOR}/{{fold}}.pkl",
    params:
        feature_set=create_component_param("feature_set"),
        imputer=create_component_param("imputer"),
        many_levels=cfg.many_levels,
        seed=cfg.seed,
        job_count=cfg.fold_job_count,
        inner_fold_count=cfg.tune.folds if cfg.tune else 0,
        code=create_code_param("feature_set", "imputer"),
        key=job_graph.register_rule("impute", CachePolicy(ignored_inputs=["dataset"], gate_inputs=["race"], wildcards=["fold"])),
        retry=runner.create_retry_param("impute"),
    log:
        f"{LOGS}/impute+{PREPROCESSOR_LOG}+{{fold}}.log",
    priority: budget.create_priority(7)
    resources:
        **get_resources(megabytes=5, seconds=1),
    run:
        runner.run_gated_fit(Job.from_rule(rule, input, output, params, wildcards, log), race_gate.is_racing)


rule train:
    input:
        preprocessed=rules.impute.output.preprocessed,
        fingerprint=rules.impute.output.fingerprint,
        race=get_fold_race_states,
    output:
        fold_results=f"{WORK}/train/{PIPELINE}/{{fold}}.pkl",
    params:
        resampler=create_component_param("resampler"),
        model=create_component_param("model"),
        search=get_search_param,
        code=compute_estimator_code_key,
        key=job_graph.register_rule("train", CachePolicy(ignored_inputs=["preprocessed"], gate_inputs=["race"], wildcards=["fold"])),
        retry=runner.create_retry_param("train"),
    log:
        f"{LOGS}/train+{PIPELINE_LOG}+{{fold}}.log",
    priority: budget.create_priority(6)
    resources:
        **get_resources(megabytes=10, seconds=3 * FITS_PER_FOLD),
    run:
        runner.run_gated_fit(Job.from_rule(rule, input, output, params, wildcards, log), race_gate.is_racing)


rule score:
    input:
        folds=rules.split.output.folds,
        fold_results=expand(rules.train.output.fold_results, fold=range(cfg.fold_job_count), allow_missing=True),
        summaries=expand(rules.impute.output.summaries, fold=range(cfg.fold_job_count), allow_missing=True),
        table=rules.merge.output.table,
        race=FINAL_RACE_STATES,
        resumed=[RESUMED_FILE] if RACE_ROUNDS else [],
    output:
        result=f"{PIPELINE_DIRECTORY}/metrics.json",
        table=f"{PIPELINE_DIRECTORY}/held_out.parquet",
        out_of_fold=f"{WORK}/score/{PIPELINE}.pkl",
        contributions=f"{WORK}/evidence/{PIPELINE}.pkl",
    params:
        pipeline=lambda wildcards: get_pipeline_spec(wildcards).to_dict(),
        objective=OBJECTIVE,
        tune_decisions=cfg.decisions,
        generated=cfg.uses_sample_data,
        code=create_code_param(*AXIS_NAMES),
        key=job_graph.register_rule("score", CachePolicy()),
    log:
        f"{LOGS}/score+{PIPELINE_LOG}.log",
    priority: budget.create_priority(5)
    resources:
        **get_resources(megabytes=2, seconds=0.1),
    run:
        runner.run_job(Job.from_rule(rule, input, output, params, wildcards, log))


rule explain:
    input:
        preprocessed=rules.impute.output.preprocessed.replace("{fold}", "0"),
        fingerprint=rules.impute.output.fingerprint.replace("{fold}", "0"),
        fold_results=rules.train.output.fold_results.replace("{fold}", "0"),
    output:
        explanation=f"{WORK}/explain/{PIPELINE}.pkl",
    params:
        shap_rows=cfg.shap_rows,
        code=compute_estimator_code_key,
        key=job_graph.register_rule("explain", CachePolicy(ignored_inputs=["preprocessed"], wildcards=[])),
        retry=runner.create_retry_param("explain"),
    log:
        f"{LOGS}/explain+{PIPELINE_LOG}.log",
    priority: budget.create_priority(2)
    resources:
        **get_resources(megabytes=5, seconds=0.1),
    run:
        runner.run_fit(Job.from_rule(rule, input, output, params, wildcards, log))


rule draw:
    input:
        result=rules.score.output.result,
        explanation=rules.explain.output.explanation,
    output:
        error_figure=f"{PIPELINE_DIRECTORY}/{ERROR_PLOT}.png",
        error_table=f"{PIPELINE_DIRECTORY}/{ERROR_PLOT}.csv",
        score_table=f"{PIPELINE_DIRECTORY}/scores.csv",
        shap_figure=f"{PIPELINE_DIRECTORY}/shap_beeswarm.png",
        shap_table=f"{PIPELINE_DIRECTORY}/shap_importance.csv",
    params:
        key=job_graph.register_rule("draw", CachePolicy()),
    log:
        f"{LOGS}/draw+{PIPELINE_LOG}.log",
    priority: budget.create_priority(1)
    resources:
        **get_resources(megabytes=0, seconds=0),
    run:
        runner.run_job(Job.from_rule(rule, input, output, params, wildcards, log))


rule leaderboard:
    input:
        folds=rules.split.output.folds,
        results=expand_pipelines(rules.score.output.result),
        contributions=expand_pipelines(rules.score.output.contributions),
        race=FINAL_RACE_STATES,
    output:
        **{f"leader_{rank}": LEADER_FILE.format(rank=rank) for rank in range(LEADER_COUNT)},
        comparison=f"{WORK}/comparison.pkl",
        table=report("results/leaderboard.csv", caption="../report/leaderboard.rst", category="Results"),
        skipped_table="results/skipped.csv",
    params:
        objective=OBJECTIVE,
        tune_decisions=cfg.decisions,
        margin=lambda wildcards: cfg.margin,
        skipped_pipelines=grid.skipped,
        generated=cfg.uses_sample_data,
        code_keys=compute_pipeline_code_keys,
        key=job_graph.register_rule("leaderboard", CachePolicy()),
    log:
        f"{LOGS}/leaderboard.log",
    priority: 8
    localrule: True
    run:
        runner.run_job(Job.from_rule(rule, input, output, params, wildcards, log))
