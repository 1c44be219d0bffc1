"""The operating system: processes, resource limits, atomic writes and file fingerprints."""
