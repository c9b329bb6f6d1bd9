"""Typing of the input tables, and joins and aggregation of the side tables."""
