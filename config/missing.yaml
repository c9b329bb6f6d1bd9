# Tests whether any method outperforms mean imputation on the original telco columns:
# snakemake --cores 8 --configfile config/missing.yaml
feature_sets:
  - all
  - {name: unfilled, certain_fills: false, only: {imputers: [mean]}}
  - {method: pairs, only: {imputers: [mean]}}
imputers: [mean, mice, missforest]
resamplers: [none]
models: [logistic, xgboost, lightgbm]
