"""Multiple imputation for inference: draws from the predictive distribution of the missing values."""
