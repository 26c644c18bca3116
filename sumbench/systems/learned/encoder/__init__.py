"""The part of `neural` that needs PyTorch: a tuned encoder that corrects `learned`'s estimate."""
