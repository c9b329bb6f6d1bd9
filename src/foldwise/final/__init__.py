"""The entry point through which MLflow loads a final model.

The `MLmodel` file of every saved model names `foldwise.final.serving` as its loader, so that path cannot change.
"""
