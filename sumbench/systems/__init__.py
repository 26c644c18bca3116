"""Whatever makes summaries: extractive methods, and a file for each kind of writer."""
