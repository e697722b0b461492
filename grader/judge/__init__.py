"""Decides whether work is right, and what it earns. Hints are not its business, so none can change a score."""
