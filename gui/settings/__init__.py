"""The dialogs of the Settings menu."""
