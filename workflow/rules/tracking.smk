"""Copying the results to MLflow. Each rule depends on the previous one, so the store has a single writer.

The store is not an output, since Snakemake would delete it with the user's history. The outputs are sync markers.
"""

from foldwise.tracking.changes import LABEL_KEYS

# These are recorded when an MLflow run is created. They are untracked params, so a config change that affects no
# pipeline's scores or figures logs no pipeline again.
PROVENANCE = {
    "config": {key: value for key, value in PUBLIC_CONFIG.items() if key not in LABEL_KEYS},
    "file_hashes": FILE_HASHES,
    "custom_code": CUSTOM_CODE,
}
# `log_diff` inserts the changes since the previous run into this file, which must not make the next run log again.
# A new report is still published, since the other outputs of `write_report` are ordinary inputs.
PUBLISHED_REPORT = ancient(str(paths.REPORT_FILE))


rule open_store:
    output:
        marker=markers.STORE_MARKER_FILE,
    params:
        experiment=create_literal_param(cfg.experiment),
        redacted_server_uri=create_literal_param(redact_uri(cfg.server_uri or "")),
        project=lambda wildcards: cfg.project,
        sync_token=SYNC_TOKEN,
        key=job_graph.register_rule("open_store"),
    log:
        f"{LOGS}/open_store.log",
    priority: 9
    localrule: True
    run:
        run_tracking_job(Job.from_rule(rule, input, output, params, wildcards, log, file_hashes=FILE_HASHES))


rule log_scores:
    input:
        marker=rules.open_store.output.marker,
        data_summary=rules.merge.output.summary,
        results=expand_pipelines(rules.score.output.result),
    output:
        marker=markers.SCORES_MARKER_FILE,
    params:
        generated=cfg.uses_sample_data,
        key=job_graph.register_rule("log_scores"),
    log:
        f"{LOGS}/log_scores.log",
    priority: 7
    localrule: True
    run:
        run_tracking_job(Job.from_rule(rule, input, output, params, wildcards, log, **PROVENANCE))


rule log_cells:
    input:
        marker=rules.log_scores.output.marker,
        data_summary=rules.merge.output.summary,
        results=expand_pipelines(rules.score.output.result),
        artifacts=[path for pattern in rules.draw.output for path in expand_pipelines(pattern)],
    output:
        marker=markers.PIPELINES_MARKER_FILE,
    params:
        generated=cfg.uses_sample_data,
        key=job_graph.register_rule("log_cells"),
    log:
        f"{LOGS}/log_cells.log",
    priority: 7
    localrule: True
    run:
        run_tracking_job(Job.from_rule(rule, input, output, params, wildcards, log, **PROVENANCE))


rule log_levels:
    input:
        marker=rules.log_cells.output.marker,
        data_summary=rules.merge.output.summary,
        folds=rules.split.output.folds,
        results=expand_pipelines(rules.score.output.result),
        comparison=rules.leaderboard.output.comparison,
        error_figures=expand_pipelines(rules.draw.output.error_figure),
        explanations=expand_pipelines(rules.explain.output.explanation),
    output:
        **{axis_name: f"{WORK}/sheets/{axis_name}/side_by_side.html" for axis_name in AXIS_NAMES},
        marker=markers.COMPONENTS_MARKER_FILE,
    params:
        generated=cfg.uses_sample_data,
        objective=OBJECTIVE,
        key=job_graph.register_rule("log_levels"),
    log:
        f"{LOGS}/log_levels.log",
    priority: 7
    localrule: True
    run:
        run_tracking_job(Job.from_rule(rule, input, output, params, wildcards, log, **PROVENANCE))


rule publish:
    input:
        marker=rules.log_levels.output.marker,
        data_summary=rules.merge.output.summary,
        table=rules.merge.output.table,
        model=rules.package.output.model,
        model_summary=rules.package.output.summary,
        verdict=rules.verdict.output.verdict,
        report_page=PUBLISHED_REPORT,
        report_assets=rules.write_report.output.assets,
        model_card=rules.write_report.output.model_card,
        leaderboard=rules.leaderboard.output.table,
        evaluation=rules.predict.output.evaluation,
    output:
        marker=markers.SUMMARY_MARKER_FILE,
    params:
        config=PUBLIC_CONFIG,
        file_hashes=FILE_HASHES,
        code_hashes=CUSTOM_CODE.file_hashes,
        generated=cfg.uses_sample_data,
        report_key=lambda wildcards: job_graph.compute_output_key(rules.write_report.output.page),
        key=job_graph.register_rule("publish"),
    log:
        f"{LOGS}/publish.log",
    localrule: True
    run:
        run_tracking_job(Job.from_rule(rule, input, output, params, wildcards, log, custom_code=CUSTOM_CODE))
