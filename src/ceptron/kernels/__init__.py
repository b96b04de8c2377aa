"""Compiled float32 training and prediction.

Other packages use three files: `engine` runs a network, `encoding` preprocesses large tables, and
`optimiser` holds what a solver tells the engine. Importing either of the first two loads Numba.

Read `layout` first. Then follow a training step down from `sweeps`, through `stages`, to `layers`,
`losses` and `updates`.
"""
