"""Items: photos under a caller's own keys, with the caller's metadata."""
