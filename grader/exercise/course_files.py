"""The `files` of an exercise: what lies in the student's working directory besides the datasets."""

from pathlib import Path, PurePosixPath

from grader.errors import ExerciseError

MAX_FILES, MAX_MB = 150, 250


def find_files(path: Path, place: int | str, entries: list[str]) -> dict[str, Path]:
    """By their paths relative to the exercise. A folder or a pattern passes over exercises, which hold solutions."""
    from grader.exercise.reading import is_exercise

    found: dict[str, Path] = {}
    for entry in entries:
        if not is_inside(entry):
            raise ExerciseError(path, place, f"files: {entry!r} must lie in the exercise's folder or below it")
        named = path.parent / entry
        try:
            matches = [named] if named.exists() else sorted(path.parent.glob(entry))
        except (OSError, ValueError):
            matches = []
        if not matches:
            raise ExerciseError(path, place, f"files: there is nothing called {entry!r} beside the exercise")
        if named.is_file() and is_exercise(named):
            raise ExerciseError(path, place, f"files: {entry!r} is an exercise, and would show students its solutions")
        for file in (file for match in matches for file in (sorted(match.rglob("*")) if match.is_dir() else [match])):
            name = file.relative_to(path.parent)
            is_clutter = file != named and any(part.startswith((".", "__pycache__")) for part in name.parts)
            if file.is_file() and not is_clutter and not is_exercise(file):
                found[name.as_posix()] = file.resolve()
            if len(found) > MAX_FILES:
                raise ExerciseError(path, place, f"files: there may be at most {MAX_FILES}. Put many in one zip")
    if sum(file.stat().st_size for file in found.values()) > MAX_MB << 20:
        raise ExerciseError(path, place, f"files: together they may hold at most {MAX_MB} MB")
    return found


def is_inside(name: str) -> bool:
    """Whether a relative path stays within the folder that it starts from."""
    parts = PurePosixPath(name.replace("\\", "/"))
    return bool(name) and not parts.is_absolute() and ".." not in parts.parts and "\0" not in name and ":" not in name
