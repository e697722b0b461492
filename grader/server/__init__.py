"""`grader serve`: the student's page, the instructor's view and the hooks for an LMS."""
