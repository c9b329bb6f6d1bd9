"""Statistical comparison of the pipelines of a grid: paired tests, leaderboard, marginal means and recommendation."""
