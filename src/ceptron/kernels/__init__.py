"""Compiled float32 training and prediction.

`engine.Engine` is the only door; importing it loads Numba.
"""
