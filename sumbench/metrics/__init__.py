"""ROUGE, and a file for each other metric."""
