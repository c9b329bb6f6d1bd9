"""The scikit-learn and imbalanced-learn estimators of a pipeline: encoder, imputers, resamplers and models."""
