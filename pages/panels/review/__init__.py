"""What the Review page shows below the editor."""
