"""Students' files, as they hand them in, read into cells."""

from grader.submission.errors import SubmissionError
from grader.submission.read import grade_file, read_submission

__all__ = ["SubmissionError", "grade_file", "read_submission"]
