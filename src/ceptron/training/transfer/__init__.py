"""Calibration transfer: moving a model to another instrument, by standards measured on both."""
