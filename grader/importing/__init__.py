"""Turns Otter and nbgrader notebooks into exercises."""
