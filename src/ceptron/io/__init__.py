"""Files to typed tables, and predictions to files.

A `Source` gives bytes, one of the `formats` makes cells of them, `layout` finds the table among
rows of cells, and `infer` gives each column its type. `read` puts these together.
"""
