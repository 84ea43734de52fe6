"""Prepares a recording for the ear: speed, silences and loudness."""
