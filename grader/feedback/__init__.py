"""Chooses what to tell a student about a verdict. Nothing here can change a score."""
