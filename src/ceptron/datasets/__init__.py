"""Simulated instruments, whose data the demos, the app and the tests use."""
