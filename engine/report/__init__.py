"""Spoken words to a written report."""
