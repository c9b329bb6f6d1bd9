"""What is fitted on out-of-fold scores: calibration, decision rules and prediction intervals."""
