"""The graders, one to a file."""
