"""What a user does, shared by the command line and the pages."""
