"""ROUGE under four protocols, independent of any summarizer."""
