import os
import shlex
import subprocess
import sys

import pytest


@pytest.mark.shared
@pytest.mark.parametrize("folder", ["cases", "cases/stated", "cases/home"])
def test_every_labelled_answer_gets_its_verdict_and_feedback(shared, folder):
    command = shlex.join([sys.executable, "-c", "from grader.cli import main; main()"])
    scored = subprocess.run(
        [sys.executable, shared / "cases/score", *sorted((shared / folder).glob("*.md"))],
        env={**os.environ, "GRADER": command},
        capture_output=True,
        text=True,
        check=False,
    )
    assert scored.returncode == 0, scored.stdout + scored.stderr
    assert " 0 wrong verdicts, 0 feedback faults" in scored.stdout
