"""Preprocessing from raw tables to typed features: column types, joins, imputation rules and derived features."""
