"""What enters and leaves a project: new projects, exports, corrected files, git and releases."""
