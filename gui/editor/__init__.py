"""The screen where a dictation is heard and corrected."""
