"""The instructor's view, behind a password."""
