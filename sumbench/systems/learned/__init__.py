"""Estimates which n-grams a reference will contain, and selects the sentences that cover them."""
