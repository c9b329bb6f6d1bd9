"""Cross-validation of one pipeline: splits, preprocessing, training, hyperparameter search, scores, learning curves."""
