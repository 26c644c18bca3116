"""Systems that generate text, one module each."""
