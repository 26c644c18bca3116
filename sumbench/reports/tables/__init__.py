"""Format-independent tables: their columns, rows, ranks and notes."""
