"""The encoder's space for callers: vectors, and ranked labels."""
