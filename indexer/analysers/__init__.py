"""Work that follows indexing: each analyser works something out about a photo."""
