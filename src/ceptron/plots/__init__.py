"""Pictures, from plain arrays.

The only importer of matplotlib, and itself imported on first use.
"""
