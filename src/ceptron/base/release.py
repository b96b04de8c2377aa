"""The version, which a model records and `pyproject.toml` reads."""

RELEASE = "0.2.0"
