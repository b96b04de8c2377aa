"""A file for each command, under its name. None loads a heavy library until it runs."""
