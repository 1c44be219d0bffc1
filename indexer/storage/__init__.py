"""The library's directory: the files that it owns, and its caches."""
