"""Items as callers send and get them."""
