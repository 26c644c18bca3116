"""Turns stored runs into statistics, tables, figures, the HTML page and CI gates."""
