"""The column models of the imputers `auto` and `boosted`, and the predictors that they blend."""
