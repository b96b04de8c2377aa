"""The cells of workbooks that hold something, one module for each kind of file.

Libraries in native code lay a sheet out as one rectangle, which a stray cell in a far corner makes
larger than the memory, and they then abort the process. Nor do they tell which cells show a
percentage.
"""
