# Every feature set, imputer, resampler, model and encoding: snakemake --cores 8 --configfile config/full.yaml
feature_sets:
  - all
  - {method: pairs, only: {imputers: [mean], resamplers: [none]}}
  - {name: ten, method: select, k: 10, only: {imputers: [mean], resamplers: [none]}}
  - {name: unfilled, certain_fills: false, only: {imputers: [mean], resamplers: [none]}}
imputers:
  - mean
  - median
  - constant
  - distribution
  - {method: label_conditional, groups: [[No Churn]]}
  - knn
  - {method: iterative, indicators: true, use_unlabelled: true}
  - method: per_column  # manual choices for the telco tables; other columns are imputed with their median
    columns:
      Age: {within: [Under 30, Senior Citizen]}
      Satisfaction Score: mean
      Monthly Charge: mean
      Tenure in Months: mean
      Number of Dependents: zero
      Number of Referrals: zero
      Total Refunds: zero
      Total Extra Data Charges: zero
      Paperless Billing: rarer
      City: drop
      Zip Code: drop
  # The panel imputers. The telco tables are no panel, so these only show the parameters.
  - {method: group_mean, group_by: City, only: {resamplers: [none], models: [logistic]}}
  - {method: locf, group_by: Contract, time_by: Tenure in Months, only: {resamplers: [none], models: [logistic]}}
  - {method: interpolate, group_by: Contract, time_by: Tenure in Months, only: {resamplers: [none], models: [logistic]}}
  - native
  - {method: mice, only: {resamplers: [none]}}
  - {method: missforest, only: {resamplers: [none]}}
  - {method: boosted, only: {resamplers: [none]}}
  - {method: auto, only: {resamplers: [none]}}
  - {method: complete_case, only: {resamplers: [none]}}
resamplers: [none, class_weight, random_over, random_under, smote, borderline_smote, adasyn, smote_enn]  # regression also has log_target
models:
  - logistic
  - {name: svm_linear, method: svm, kernel: linear}
  - {name: svm_rbf, method: svm}
  - random_forest
  - {method: extra_trees, encoding: ordinal}
  - adaboost
  - mlp
  - xgboost
  - lightgbm
  - {method: two_phase, negative: No Churn, gate: lightgbm, reason: logistic}
