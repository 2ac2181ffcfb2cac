"""The Data page's forms."""
