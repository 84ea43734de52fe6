"""Plays a dictation and shows where it is."""
