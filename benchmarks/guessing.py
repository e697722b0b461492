"""What it costs a student to search a released self-check file for a number, such as a mean between 4 and 5."""

import math
import time

from grader.compare.tolerance import Tolerance
from grader.evidence.values import Number
from grader.selfcheck.answer_digests import make_digests, read_secret

MEAN, GUESSES = 4.207057057057057, 30

digests = make_digests(Number(MEAN), Tolerance(), b"secret", [])
began = time.process_time()
for guess in range(GUESSES):
    assert read_secret(digests, Number(4.5 + guess / 100)) is None
seconds = (time.process_time() - began) / GUESSES
# A guess opens the digest from anywhere in one cell of its grid. The cell's width is found by trying.
reach = [max(n for n in range(12) if read_secret(digests, Number(MEAN * (1 + side * n * 1e-6)))) for side in (-1, 1)]
cells = math.log(5 / 4) / ((sum(reach) + 1) * 1e-6)
print(f"{seconds * 1000:.0f} ms a guess; {cells:,.0f} cells from 4 to 5; {cells * seconds / 60:.0f} minutes in all")
