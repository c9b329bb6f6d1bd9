# The grid that benchmarks/speed.py times: snakemake --cores 8 track --configfile config/benchmark.yaml
# Its models have the hyperparameters of the hand-written baselines, which otherwise use their libraries' defaults.
feature_sets: [all]
imputers: [mean, knn, {method: iterative, max_iter: 10, max_rows: 50000, n_nearest_features: null}]
resamplers: [none, random_over, smote]
models:
  - {method: logistic, C: 0.1, max_iter: 300, solver: lbfgs}
  - {method: random_forest, n_estimators: 100, max_depth: 10, min_samples_leaf: 5, max_samples: null, max_rows: null,
     encoding: one_hot}
  - {method: xgboost, n_estimators: 100, max_depth: 4, learning_rate: 0.1, colsample_bytree: 1, reg_lambda: 1,
     reg_alpha: 0}
  - {method: lightgbm, n_estimators: 100, num_leaves: 15, learning_rate: 0.1, colsample_bytree: 1, reg_lambda: 0,
     min_child_samples: 20, min_split_gain: 0}
many_levels: drop
decisions: false
folds: 5
group_by: false  # the baselines have random folds
time_by: false
shap_rows: 100
