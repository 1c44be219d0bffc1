"""The indexing pipeline: list directories, survey what changed, take in files, sweep."""
