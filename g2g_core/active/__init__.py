"""What to review next."""
