"""Punctuation characters that sentence splitting and line unwrapping share."""

TERMINATORS = ".?!…。！？｡।॥؟۔።။។։"
CLOSERS = "\"'”’»)]」』）*_`~"  # quotation marks, brackets and Markdown emphasis
PARTICLES = "とっのをがはに"  # these attach a Japanese quotation to the rest of its sentence
