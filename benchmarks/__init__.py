"""Measurements. Run each module with `python -m`; docs/benchmarks.md has the figures."""

import os

# Indexing is timed without the reading of text, which follows it and has its own benchmark.
os.environ.setdefault("LIKENESS_TEXT", "false")
