"""A recording to a draft, with confidence, alternatives and must-check marks."""
