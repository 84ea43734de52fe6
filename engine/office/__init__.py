"""The work of an office, as the window and the commands both ask for it."""
