"""A report being corrected, tied to its audio, and the truth that follows from it."""
