"""What three or more pages use."""
