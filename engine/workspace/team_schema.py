"""The tables of claims, assignments, questions and reviews."""
