"""Builds the zip that Gradescope takes, and the question folder that PrairieLearn takes."""

import json
import math
import shutil
import uuid
from pathlib import Path
from typing import Any

import msgspec

from grader.errors import GraderError
from grader.grading import Grader
from grader.lms import gradescope, prairielearn
from grader.lms.bundle import exercise_files, installer_files, script, write_files
from grader.lms.hosted import MANIFEST, Reveal
from grader.lms.wheel import zipped
from grader.report.prompt import render_prompt

_NOTICE = "not-graded.json"  # The scripts put it in place first, so it stands if the grader cannot even start.
_MAX_SECONDS = 600  # PrairieLearn's limit.


def export_gradescope(judge: Grader, out: Path, reveal: Reveal) -> None:
    files = exercise_files(judge.exercise, reveal) | installer_files(judge.exercise)
    files |= {name: script(f"gradescope/{name}") for name in ("setup.sh", "run_autograder")}
    files[_NOTICE] = msgspec.json.encode(gradescope.unscored(judge.wording.say("export.not_graded")))
    write_files(out.parent, {out.name: zipped(files)})


def export_prairielearn(judge: Grader, out: Path, image: str) -> None:
    exercise = judge.exercise
    if out.exists() and not (out / "tests" / MANIFEST).exists() and (out.is_file() or any(out.iterdir())):
        raise GraderError(f"{out} is in use, and not by an earlier export. Name a new folder.")
    if any(exercise.path.resolve().is_relative_to(out.resolve() / name) for name in ("tests", "image")):
        raise GraderError(f"{exercise.path} is an exported copy, which would be replaced. Export the original.")
    tests = exercise_files(exercise)
    tests[_NOTICE] = msgspec.json.encode(prairielearn.unscored(judge.wording.say("export.not_graded")))
    build = installer_files(exercise) | {name: script(f"prairielearn/{name}") for name in ("Dockerfile", "run")}
    data = judge.data_files()
    starters = (question.starter.strip("\n") for question in exercise.questions if not question.manual)
    files = {
        "info.json": json.dumps(_info(judge, out / "info.json", image), indent=2).encode() + b"\n",
        "question.html": _question_page(judge, list(data)).encode(),
        "starter.py": "\n\n".join(filter(None, starters)).encode() + b"\n",
    }
    for folder, contents in (("tests", tests), ("image", build), ("clientFilesQuestion", data)):
        files |= {f"{folder}/{name}": content for name, content in contents.items()}
    for ours in ("tests/exercise", "image"):
        shutil.rmtree(out / ours, ignore_errors=True)
    write_files(out, files)


def _info(judge: Grader, earlier: Path, image: str) -> dict[str, Any]:
    """Keeps the instructor's edits and the uuid, by which PrairieLearn knows the question."""
    exercise = judge.exercise
    info = {"uuid": str(uuid.uuid4()), "title": exercise.title, "topic": "Statistics", "type": "v3"}
    if earlier.exists():
        try:
            info |= msgspec.json.decode(earlier.read_bytes(), type=dict[str, Any])
        except msgspec.DecodeError as error:
            raise GraderError(f"{earlier}: {error}. Mend it and export again.") from None
    # Each question may run out of time in several runs: on the data, on the twin, and to name the mistake.
    seconds = min(_MAX_SECONDS, 60 + math.ceil(4 * exercise.timeout * len(exercise.questions)))
    options = {"image": image, "entrypoint": "/opt/statgrader/run", "timeout": seconds}
    return info | {"gradingMethod": "External", "singleVariant": True, "externalGradingOptions": options}


def _question_page(judge: Grader, data_files: list[str]) -> str:
    exercise = judge.exercise
    page = judge.wording.render(
        "export/prairielearn/question.html",
        exercise=exercise,
        prompts=[render_prompt(question.introduction, exercise.path.parent) for question in exercise.questions],
        closing=render_prompt(exercise.ending, exercise.path.parent),
        data_files=data_files,
    )
    return page.replace("{", "&#123;")  # PrairieLearn reads the page as a Mustache template.
