"""The Corpus page's search, rewrites and groups."""
