"""Inference of column types in training, and parsing of any later table by those types."""
