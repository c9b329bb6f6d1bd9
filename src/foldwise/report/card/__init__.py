"""The model card: what a reviewer needs to sign off the final model, on two printed pages."""
