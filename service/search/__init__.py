"""Search: from a question to a vector, and from the ranking to a page of results."""
