"""Scores recognizers against truth.

`dataset` has the dictations and `scoring` the one `evaluate`. `comparison` and `studies` build on them, and
present their findings as `results`.
"""
