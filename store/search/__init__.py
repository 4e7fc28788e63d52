"""The index, which is a cache of the files, and the one ranked search over it."""
