"""What earlier releases offered and the product no longer uses: old import paths, and thin wrappers under old names.

Nothing here is needed to understand Haggler. `moved.py` is the table, and `finder.py` applies it.
"""
