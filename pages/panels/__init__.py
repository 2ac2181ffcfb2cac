"""The forms and panels of each page that needs more than its script."""
