"""The worklist screen, and the dialogs of the day's work."""
