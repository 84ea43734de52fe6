"""The four papers' experiments, run on the office's own dictations and reports."""
