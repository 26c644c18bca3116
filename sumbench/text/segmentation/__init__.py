"""Splits text into sentences."""
