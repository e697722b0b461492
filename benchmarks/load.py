"""A class submits at once, through the endpoint that the student's page calls, to a real `grader serve` on SQLite.

    python benchmarks/load.py [--students 300] [--seconds 10] [--submissions 3000]

First each student submits once, at a random moment within the window. Then the class submits as fast as the server
answers, and that rate is set beside the rate of `grader grade` on the same submissions. The load generator shares the
machine with the server. The exit status is 1 if a target is missed.
"""

import argparse
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from grader.exercise import read_exercise
from grader.resources import COURSE
from grader.sandbox.cores import usable_cores
from grader.server.accounts import Accounts
from grader.server.storage.database import Database
from grader.server.token_signer import TokenSigner

GRADER = [sys.executable, "-c", "from grader.cli import main; main()"]
EXERCISE = COURSE / "pre.md"
CONNECTIONS = 16
TARGET_SECONDS, TARGET_RATIO = 0.25, 0.5


def answers(count: int) -> list[str]:
    """Right and wrong answers in equal parts, no two with the same code."""
    question = read_exercise(EXERCISE).questions[0]
    endings = ["(SST - SSE) / SST", "SSE / SST", "1 - SSE / SST", "SST - SSE / SST"]
    return [f"attempt = {number}\n{question.starter}\n{endings[number % len(endings)]}\n" for number in range(count)]


@contextmanager
def serving(state: Path) -> Iterator[int]:
    """A server's port."""
    command = [*GRADER, "serve", str(COURSE), "--port", "0", "--state", str(state)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            address = next(line for line in server.stdout if "/join/" in line)
            yield int(address.split("/join/")[0].rpartition(":")[2])
        finally:
            server.terminate()


def enrol(state: Path, count: int) -> list[str]:
    with closing(Database(f"sqlite:///{state / 'grader.db'}")) as db:
        accounts = Accounts(db, TokenSigner((state / "signing-key").read_bytes()))
        return [accounts.issue(accounts.enrol("link", f"student-{number:03}")) for number in range(count)]


def submit(connection: HTTPConnection, token: str, code: str) -> str:
    """The verdict, or what went wrong."""
    headers = {"Authorization": f"Bearer {token}", "Idempotency-Key": uuid.uuid4().hex}
    try:
        connection.request("POST", "/api/student/exercises/pre/submit", json.dumps({"code": code}).encode(), headers)
        response = connection.getresponse()
        reply = response.read()
    except (OSError, HTTPException) as error:
        connection.close()
        return type(error).__name__
    return str(json.loads(reply)["result"]["status"]) if response.status == 200 else f"HTTP {response.status}"


def count_errors(verdicts: list[str]) -> int:
    """A wrong verdict is an error too."""
    wrong = Counter(got for number, got in enumerate(verdicts) if got != ("passed", "failed")[number % 2])
    if wrong:
        print(f"Unexpected: {dict(wrong)}")
    return wrong.total()


def burst(port: int, tokens: list[str], seconds: float) -> tuple[list[float], int]:
    """How long each student waited, from the moment at which they meant to submit, and the number of errors."""
    moments = random.Random(1)
    start = time.perf_counter() + 0.5

    def student(token: str, code: str, due: float) -> tuple[float, str]:
        time.sleep(max(0, due - time.perf_counter()))
        with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
            verdict = submit(connection, token, code)
        return time.perf_counter() - due, verdict

    with ThreadPoolExecutor(len(tokens)) as pool:
        dues = [start + moments.uniform(0, seconds) for _ in tokens]
        replies = list(pool.map(student, tokens, answers(len(tokens)), dues))
    return [wait for wait, _ in replies], count_errors([verdict for _, verdict in replies])


def sustained(port: int, tokens: list[str], codes: list[str]) -> tuple[float, int]:
    """Submissions a second, and the number of errors."""
    numbers, verdicts = iter(range(len(codes))), [""] * len(codes)

    def keep_submitting(_: int) -> None:
        with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
            for number in numbers:
                verdicts[number] = submit(connection, tokens[number % len(tokens)], codes[number])

    started = time.perf_counter()
    with ThreadPoolExecutor(CONNECTIONS) as pool:
        list(pool.map(keep_submitting, range(CONNECTIONS)))
    return len(codes) / (time.perf_counter() - started), count_errors(verdicts)


def batch_seconds(folder: Path, codes: list[str]) -> float:
    (folder / "in").mkdir(parents=True)
    for number, code in enumerate(codes):
        (folder / "in" / f"student-{number:05}.py").write_text(code)
    started = time.perf_counter()
    command = [*GRADER, "grade", str(EXERCISE), str(folder / "in"), "--out", str(folder / "out")]
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - started


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--students", type=int, default=300)
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--submissions", type=int, default=3000, help="at most 25 a student, or they are throttled")
    options = parser.parse_args()
    codes = answers(options.submissions)

    with tempfile.TemporaryDirectory() as scratch:
        state = Path(scratch, "state")
        with serving(state) as port:
            tokens = enrol(state, options.students)
            with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
                submit(connection, tokens[0], codes[0])  # Opening the page prepares the exercise in the same way.
            waits, burst_errors = burst(port, tokens, options.seconds)
            rate, errors = sustained(port, tokens, codes)
        # The server is timed warm, so the batch's start is left out too.
        few = len(codes) // 20
        whole, start = batch_seconds(Path(scratch, "all"), codes), batch_seconds(Path(scratch, "few"), codes[:few])
    batch_rate = (len(codes) - few) / (whole - start)

    slow = statistics.quantiles(waits, n=20, method="inclusive")[-1]
    print(f"{usable_cores()} cores, shared with the load generator")
    print(
        f"Burst: {options.students} students in {options.seconds:g} s, {burst_errors} errors; median "
        f"{1000 * statistics.median(waits):.0f} ms, 95% within {1000 * slow:.0f} ms, slowest {1000 * max(waits):.0f} ms"
    )
    print(f"Sustained: {len(codes)} submissions at {rate:.0f} a second, {errors} errors")
    print(f"grader grade: {batch_rate:.0f} a second once started; the server reaches {rate / batch_rate:.2f} of that")
    return int(bool(burst_errors or errors or slow > TARGET_SECONDS or rate < TARGET_RATIO * batch_rate))


if __name__ == "__main__":
    sys.exit(main())
