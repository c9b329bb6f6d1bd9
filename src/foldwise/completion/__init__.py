"""Completing a user's table: parsing its columns, imputing them, and writing the values back in their own types."""
