"""Files to typed tables, and predictions to files.

A `Source` gives bytes, and one of the `formats` makes cells of them. `layout` finds the table among
rows of cells, and `infer` gives each column its type. `read` puts these together for files and
tables in memory, and `line_reader` for lines as they arrive.
"""
