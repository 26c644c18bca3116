"""Confidence intervals, significance tests, power and correlation."""
