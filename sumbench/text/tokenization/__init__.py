"""Splits text into tokens, stems them and maps them to integer ids."""
