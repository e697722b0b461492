"""The two things that an instructor does with a class: grade it, and adjust what was graded."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from msgspec.structs import replace

from grader.batch.adjustments import Adjustments, change_adjustments, read_adjustments
from grader.batch.folder import BatchSettings, ResultsFolder
from grader.batch.policy import grade_of
from grader.batch.publish import BatchTotals, Publisher
from grader.batch.records import Journal, Record
from grader.batch.run import Batch, basis_of
from grader.errors import GraderError
from grader.exercise import read_exercise
from grader.exercise.spec import Question
from grader.grading import Grader
from grader.report.wording import Wording
from grader.sandbox import Sandbox
from grader.submission.downloads import find_hand_ins

Progress = Callable[[Iterable[Record], int], Iterable[Record]]


def grade_class(
    sandbox: Sandbox,
    settings: BatchSettings,
    paths: Sequence[Path],
    out: Path,
    *,
    jobs: int,
    regrade: bool = False,
    allow_unconfined: bool = False,
    progress: Progress = lambda records, _: records,
) -> BatchTotals:
    """Nothing in `out` is touched until every input has been read and the solution has run."""
    folder = ResultsFolder(out)
    if any(path.resolve() == out.resolve() for path in paths):
        raise GraderError(f"{out} holds the submissions; choose another --out")
    exercise = read_exercise(Path(settings.exercise))
    grader = Grader(exercise, sandbox)
    publisher = Publisher(folder, settings, exercise, grader.wording)
    with ExitStack() as stack:
        given = (Path(path) for path in (settings.exercise, settings.roster, settings.gradebook) if path)
        ignored = [out, exercise.path.parent / "templates", *given, *exercise.inputs]
        hand_ins, skipped = find_hand_ins(paths, exercise.id, stack, ignored)
        if not hand_ins:
            raise GraderError(f"there are no submissions in {', '.join(map(str, paths))}")
        basis = basis_of(exercise)
        grader.prepare()

        folder.create()
        stack.enter_context(folder.locked())
        journal = stack.enter_context(Journal(folder.results))
        if journal.exercise not in (None, exercise.id):
            raise GraderError(f"{out} holds the results of {journal.exercise}, not {exercise.id}; choose another --out")
        if (before := folder.settings()) and before.gradebook:
            folder.filled_gradebook(before.gradebook).unlink(missing_ok=True)  # It must not be uploaded by mistake.
        folder.save_settings(settings)

        chosen = {student: own.file for student, own in publisher.adjustments.students.items() if own.file}
        names = {hand_in.student: hand_in.name for hand_in in hand_ins}
        data_ids = publisher.listed_ids(names) if exercise.personal else {}
        batch = Batch(grader, journal, basis, chosen, data_ids, regrade, allow_unconfined)
        records = stack.enter_context(closing(batch.records(hand_ins, jobs)))
        outcome = publisher.publish(names, progress(_then_close(records, journal), len(hand_ins)))
        folder.save_settings(replace(settings, finished=True))
    if gone := [student for student in journal.names if student not in names]:
        outcome.notes.append(f"No longer among the submissions, so taken out of the results: {some_of(gone)}")
    if skipped:
        outcome.notes.append(f"Not taken for submissions: {some_of(skipped)}")
    return outcome


class GradedClass:
    """The results of an earlier run. Adjusting them runs no student's code."""

    def __init__(self, out: Path) -> None:
        self.folder = ResultsFolder(out)
        if not (settings := self.folder.settings()):
            raise GraderError(f"{out} holds no results; give the folder that was --out for `grader grade`")
        self._settings = settings
        self.exercise = read_exercise(Path(settings.exercise))
        self._wording = Wording(self.exercise.path.parent)
        if not settings.finished:
            raise GraderError(f"grading into {out} has not finished; run `grader grade` again to finish it")

    def records(self) -> Iterator[Record]:
        """Every student's, those who handed nothing in too."""
        with self.folder.results.open("rb") as rows:
            yield from (record for row in rows if (record := Record.from_row(row)))

    def unmarked(self) -> Iterator[tuple[Question, list[tuple[Record, str]]]]:
        """Each written question that still needs marks, with the students and what they wrote."""
        adjustments = self.adjustments()
        waiting = defaultdict(list)
        for record in self.records():
            grade = grade_of(record, adjustments, self._wording)
            for answer in grade.result.questions if grade.state == "awaiting marks" else ():
                if answer.score is None:
                    waiting[answer.id].append((record, answer.response or ""))
        return ((question, waiting[question.id]) for question in self.exercise.questions if question.id in waiting)

    def adjustments(self) -> Adjustments:
        return read_adjustments(self.folder.adjustments, self.exercise)

    def adjust(self, changes: Mapping[tuple[str, ...], object]) -> None:
        with self.folder.locked():
            change_adjustments(self.folder.adjustments, self.exercise, changes)

    def publish(self) -> BatchTotals:
        publisher = Publisher(self.folder, self._settings, self.exercise, self._wording)
        questions = [(question.id, question.points) for question in self.exercise.questions]
        with self.folder.locked(), Journal(self.folder.results) as journal:
            if any([(q.id, q.max_score) for q in record.questions] != questions for record in journal):
                raise GraderError(f"the questions of {self.exercise.path} have changed; run `grader grade` again")
            return publisher.publish(journal.names, _then_close(journal, journal))


def some_of(names: Sequence[str], limit: int = 8) -> str:
    return ", ".join(names[:limit]) + (f" and {len(names) - limit} more" if len(names) > limit else "")


def _then_close(records: Iterable[Record], journal: Journal) -> Iterator[Record]:
    """The finished file is about to take the journal's place, which Windows allows only once that is closed."""
    yield from records
    journal.close()
