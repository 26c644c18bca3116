"""The run directory: its schema, signature, reader, writer and migrations."""
