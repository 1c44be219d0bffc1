"""The FAISS index: a cache of one space's vectors, in segments that are only ever added to."""

# A segment this large takes a second to compress, and 5 ms to scan until it has been.
SEGMENT_KEYS = 32768
