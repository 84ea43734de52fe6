"""Work done in the long-lived engine process, away from the window and its GIL."""
