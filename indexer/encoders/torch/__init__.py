"""Encoders that run on torch, which needs the `torch` extra and a process without FAISS."""
