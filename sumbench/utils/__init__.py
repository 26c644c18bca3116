"""General-purpose helpers that every other package may import."""
