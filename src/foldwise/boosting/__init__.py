"""Early stopping and bagging of LightGBM and XGBoost."""
