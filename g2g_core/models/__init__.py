"""The parsers. `switching`, `settings` and `results` are free of torch, so the web process may import them."""
