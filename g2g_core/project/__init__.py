"""An open project: its sentences as shown, who made their arcs, its people, jobs and backups."""
