"""Downloads, verifies and caches the files of the named data sets."""
