"""The final model: selection of an ensemble of pipelines, refitting, prediction and explanation."""
