"""Sharing work between threads, or over a Dask cluster."""
