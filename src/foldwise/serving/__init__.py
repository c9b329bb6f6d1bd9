"""Using a saved model: batch prediction, evaluation on later rows, packaging, and running its bundled code."""
