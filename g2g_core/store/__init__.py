"""The project database."""
