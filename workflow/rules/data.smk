"""From the data files to one labelled table, the rows to predict, and the folds."""

from foldwise.pipeline.raw_columns import request_raw_columns

# `merge` depends on `predict` only through SCHEME_KEY. It depends on `subgroups` only for dropped columns, which would
# otherwise not be read from the side tables.
MERGE_CONFIG = cfg.dump_keys(*(DataConfig.model_fields.keys() - {"predict", "subgroups"}))
MERGE_CONFIG["subgroups"] = [name for name in cfg.subgroups if cfg.tables and name in cfg.drop]
RAW_REQUEST = request_raw_columns(cfg.imputers).model_dump()
PREDICT_FILE_CONFIG = cfg.dump_keys("predict")["predict"]
HOLDOUT_PARAMS = {"holdout_fraction": cfg.holdout, "seed": cfg.seed} if cfg.holdout else {}
SOURCE_KEYS = {
    "training_key": hash_values(
        compute_source_key(get_script_path("merge")),
        MERGE_CONFIG,
        RAW_REQUEST,
        HOLDOUT_PARAMS,
        [FILE_HASHES[file_name] for file_name in TRAINING_FILES],
    ),
    "new_rows_key": hash_values(PREDICT_FILE_CONFIG, [FILE_HASHES[file_name] for file_name in NEW_ROWS_FILES]),
}
SCHEME_KEY = get_scheme_key(cfg, cfg.data_directory, **SOURCE_KEYS, **HOLDOUT_PARAMS)
NEW_ROWS_PARAMS = {
    "predict_file": PREDICT_FILE_CONFIG,
    "new_file_hashes": get_expected_hashes(NEW_ROWS_FILES),
    "source_keys": SOURCE_KEYS,
}
# The hashes of supplied files are params. Those of generated files are not known in advance.
HASHED_INPUTS = [] if cfg.uses_sample_data else ["files"]


if cfg.uses_sample_data:

    rule sample:
        output:
            data=directory(cfg.data_directory),
        params:
            row_count=cfg.sample_rows,
            key=job_graph.register_rule("sample"),
        log:
            f"{LOGS}/sample.log",
        localrule: True
        run:
            runner.run_job(Job.from_rule(rule, input, output, params, wildcards, log))


rule merge:
    input:
        files=get_data_file_inputs(TRAINING_FILES),
    output:
        dataset=f"{WORK}/dataset.pkl",
        labelled_fingerprint=f"{WORK}/dataset/labelled.txt",
        unlabelled_fingerprint=f"{WORK}/dataset/unlabelled.txt",
        rescoring_fingerprint=f"{WORK}/dataset/rescoring.txt",
        table="results/merged.parquet",
        summary=report("results/data.json", caption="../report/data.rst", category="Results"),
    params:
        data_config=MERGE_CONFIG,
        raw_request=RAW_REQUEST,
        file_hashes=get_expected_hashes(TRAINING_FILES),
        holdout=HOLDOUT_PARAMS,
        scheme_key=SCHEME_KEY,
        generated=cfg.uses_sample_data,
        key=job_graph.register_rule("merge", CachePolicy(ignored_inputs=HASHED_INPUTS, get_untracked_params=lambda: NEW_ROWS_PARAMS)),
    log:
        f"{LOGS}/merge.log",
    priority: 9
    resources:
        **get_resources(megabytes=12, seconds=1),
    run:
        run_merge_job(Job.from_rule(rule, input, output, params, wildcards, log, **NEW_ROWS_PARAMS))


rule new_rows:
    input:
        files=get_data_file_inputs(NEW_ROWS_FILES),
        dataset=rules.merge.output.dataset,
    output:
        rows=f"{WORK}/new_rows.pkl",
    params:
        predict_file=PREDICT_FILE_CONFIG,
        file_hashes=get_expected_hashes(NEW_ROWS_FILES),
        subgroups=create_literal_param(cfg.subgroups),
        key=job_graph.register_rule("new_rows", CachePolicy(ignored_inputs=HASHED_INPUTS)),
    log:
        f"{LOGS}/new_rows.log",
    priority: 8
    resources:
        **get_resources(megabytes=12, seconds=1),
    run:
        runner.run_job(Job.from_rule(rule, input, output, params, wildcards, log, data_directory=cfg.data_directory))


rule split:
    input:
        dataset=rules.merge.output.dataset,
    output:
        folds=f"{WORK}/folds.pkl",
        workload=WORKLOAD_FILE,
    params:
        fold_count=cfg.fold_count,
        repeat_count=lambda wildcards: cfg.repeat_count,
        holdout_fraction=cfg.holdout,
        seed=cfg.seed,
        positive_class=create_literal_param(cfg.positive),
        key=job_graph.register_rule("split", CachePolicy()),
    log:
        f"{LOGS}/split.log",
    priority: 9
    resources:
        **get_resources(megabytes=2, seconds=0.1),
    run:
        runner.run_job(Job.from_rule(rule, input, output, params, wildcards, log))
