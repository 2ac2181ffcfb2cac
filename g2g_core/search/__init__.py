"""Finding sentences and structures in a project, and grouping the matches."""
