"""The Guideline page's tabs."""
