"""The tables of doctors' profiles."""
