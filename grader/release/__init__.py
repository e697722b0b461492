"""`grader release`: what a student is handed."""
