"""The biaffine graph parser, and the ways to train it for conversion of Wang et al. (2022)."""
