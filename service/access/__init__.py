"""Tokens with a scope."""
