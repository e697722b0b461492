"""Results in words: feedback for a student, and grades and reports for an instructor."""
