"""A file for each function of the workflow, under its name, with its result."""
