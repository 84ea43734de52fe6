"""The office's models: making them, listing them, and choosing one for a dictation."""
