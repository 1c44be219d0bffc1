"""A file to an upright sRGB picture, its facts and its thumbnail."""
