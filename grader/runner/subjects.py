"""Finds what a check is about in a run, in the solution and in a submission alike."""

from grader.checks.spec import Subject
from grader.evidence import values as v
from grader.evidence.record import Seen
from grader.runner.index import ANYWHERE, Candidate, Place
from grader.runner.modes import PLAIN, Mode
from grader.runner.runner import Runner


def occurrences(runner: Runner, subject: Subject, question: str, place: Place, mode: Mode = PLAIN) -> list[Candidate]:
    """Each value of a variable, result of an operator or a call, argument, or result of a probe; the latest last."""
    run = runner.run(mode)
    match subject.kind:
        case "object":
            return run.variable(subject.name, place)
        case "operator" | "call":
            return run.events(subject.kind, place, subject.name)
        case "argument":
            defaults = [] if subject.as_written else run.events("default", place, subject.name)
            return defaults + run.events("argument", place, subject.name)
        case "answer":
            return run.assigned(place) + run.events("value", place)
        case probed:
            name = runner.prepared.probe_name(subject, question)
            return run.events("result" if probed == "shown" else probed, ANYWHERE, name)


def occasion(seen: Seen) -> tuple[object, ...]:
    """Equal for a call's result and for all of that call's arguments."""
    return seen.step, seen.site, seen.ordinal


def pick_arguments(arguments: list[Candidate], subject: Subject, like: Seen | None = None) -> list[Candidate]:
    """By name or position. Libraries differ on the first parameter's name, so `x` or the solution's will do."""
    wanted = (like.parameter or like.position) if like else subject.argument
    named = [each for each in arguments if wanted in (each.seen.parameter, each.seen.position)]
    position = like.position if like else int(wanted == "x")
    if position == 1 or (position and isinstance(subject.argument, int)):
        covered = {occasion(each.seen) for each in named}
        named += [each for each in arguments if each.seen.position == position and occasion(each.seen) not in covered]
    return list(map(_as_written, named)) if subject.as_written else named


def _as_written(argument: Candidate) -> Candidate:
    text = v.Text(argument.seen.text)
    return Candidate(text, argument.seen, lambda run: text, argument.caption)
