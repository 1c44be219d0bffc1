"""Hashes, decodes and embeds one file, on this machine or on a Dask cluster."""
