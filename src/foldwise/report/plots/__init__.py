"""The figures of the reports and of the MLflow runs. Each `plot_...` function returns a Matplotlib figure."""
