"""The Office screen: who does what, questions and reviews."""
