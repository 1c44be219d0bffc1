"""The one way in, for scans, uploads, items and manifests."""
