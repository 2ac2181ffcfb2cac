"""Reading, writing and drawing sentences."""
