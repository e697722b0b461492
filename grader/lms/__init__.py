"""Learning management systems and hosted autograders."""
