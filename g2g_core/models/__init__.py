"""The parsers and their committee. Only `biaffine` and `encoder` load torch, and only when they are used."""
