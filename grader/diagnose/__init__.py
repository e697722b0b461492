"""Ways to be wrong: variations of a solution, slips of arithmetic, and errors in a beginner's words."""
