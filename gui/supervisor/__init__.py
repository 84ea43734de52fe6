"""The supervisor's screen: comparisons and studies."""
