"""The `g2g` command."""
