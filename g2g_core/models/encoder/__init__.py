"""The pretrained encoder, and the cache of its vectors."""
