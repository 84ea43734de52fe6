"""The player and the sound devices. It has no widgets, and every screen is given it."""
