"""A sparse linear parser. It needs no encoder, trains in seconds, and makes other errors than the biaffine ones."""
