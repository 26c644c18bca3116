"""Converts raw text to plain paragraphs."""
