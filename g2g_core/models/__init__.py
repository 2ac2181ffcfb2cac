"""A committee of graph parsers: its members, their training, and the decoding of their weighted scores.

Start with `member` (what a parser must offer), `training` and `ensemble`. Modules import in one direction, with
`config` at the bottom. Only `biaffine` and `encoder` import torch, and nothing imports those parts of them until a
neural member is trained or loaded.
"""
