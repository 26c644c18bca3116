"""Executes a run: generation, scoring and finalization, on local or remote workers."""
