"""Runs the engine's functions here, or on the machines of a Dask cluster."""
