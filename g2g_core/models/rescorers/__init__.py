"""Scorers that adjust the members' scores: the kernel rescorer, and outside opinions."""
