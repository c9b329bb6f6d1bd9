"""Model and data inspection: SHAP values, association tests, subgroup scores, imputation error and drift."""
