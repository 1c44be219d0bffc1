"""The source of truth: SQLAlchemy tables, and plain functions that query them."""

CATALOG_FILE = "catalog.sqlite"
