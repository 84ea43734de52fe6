"""Learns each doctor's words and voice from their corrected dictations."""
