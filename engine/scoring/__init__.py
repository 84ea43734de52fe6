"""How far a draft is from the truth."""
