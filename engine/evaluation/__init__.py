"""Scores models against truth files."""
