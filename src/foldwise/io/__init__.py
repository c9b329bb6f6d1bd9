"""Readers and writers of tabular files, header and footer detection, and parsers of numbers and dates."""
