"""Sending finished reports to the chart: routes, what leaves by them, and the sender."""
