"""A folder, or several files, with one file for each spectrum or recording.

`listing` finds the files, and `kind` tells what they are. The `readers` learn a `template` from
one and check the others against it. `table` puts them together, with the classes that `levels`
finds in their paths.
"""
