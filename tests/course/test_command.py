import subprocess
import sys

from grader.resources import COURSE


def write_course(folder):
    command = [sys.executable, "-c", "from grader.cli import main; main()", "course", str(folder)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def contents(folder):
    files = [path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts]
    return {path.relative_to(folder): path.read_bytes() for path in files}


def test_it_writes_the_whole_course(tmp_path):
    assert write_course(tmp_path / "new/course").returncode == 0
    assert contents(tmp_path / "new/course") == contents(COURSE)


def test_a_second_run_keeps_edits_and_restores_what_is_missing(tmp_path):
    write_course(tmp_path)
    edited, deleted = tmp_path / "01-first-look.md", tmp_path / "data/ocean.csv"
    edited.write_text("my own words")
    deleted.unlink()
    said = write_course(tmp_path).stdout
    assert edited.read_text() == "my own words"
    assert deleted.exists()
    assert said.count("Kept") == 1 and edited.name in said and "Wrote 1 of" in said


def test_a_file_is_not_a_folder(tmp_path):
    (tmp_path / "notes").write_text("keep")
    refused = write_course(tmp_path / "notes")
    assert refused.returncode == 2 and "is a file" in refused.stderr
    assert (tmp_path / "notes").read_text() == "keep"
