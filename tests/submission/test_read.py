"""One student's files become one Submission, or an error that says which state they are in."""

import json
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.submission import SubmissionError, read_submission
from grader.submission.files import MAX_FILE_BYTES
from tests.submission.notebooks import RIGHT, code, markdown, notebook, released, zipped

WORK = notebook([code("x = 'é'")])
OTHER = notebook([code("x = 2")])
V3 = {
    "nbformat": 3,
    "nbformat_minor": 0,
    "metadata": {"name": ""},
    "worksheets": [
        {
            "cells": [
                {"cell_type": "heading", "level": 1, "source": ["Title"], "metadata": {}},
                {"cell_type": "code", "input": ["x = 'é'"], "language": "python", "outputs": [], "metadata": {}},
            ]
        }
    ],
}
HANDED_IN = {
    "a.ipynb": WORK,
    "bom.ipynb": b"\xef\xbb\xbf" + WORK,
    "wide.ipynb": WORK.decode().encode("utf-16"),
    "a.ipynb.json": WORK,
    "A.IPYNB": WORK,
    "notebook.py": WORK,
    "notebook.pdf": WORK,
    "no suffix": WORK,
    "v3.ipynb": json.dumps(V3).encode(),
    "r-kernel.ipynb": notebook([code("x = 'é'")], metadata={"kernelspec": {"name": "ir"}}),
    "bare.ipynb": notebook([{"cell_type": "code", "source": ["x = ", "'é'"]}]),
    "outputs.ipynb": notebook([code("x = 'é'") | {"outputs": [{"data": float("nan")}, "\ud83d"]}]),
    "a.py": "x = 'é'".encode(),
    "bom.py": "x = 'é'".encode("utf-8-sig"),
    "a.py.txt": "x = 'é'".encode(),
    "-": "x = 'é'".encode(),
    "a.zip": zipped({"hw/WMS q3.ipynb": WORK, "hw/data.csv": "a,b", "hw/notes.txt": "hello"}),
    "zip.ipynb": zipped({"a.ipynb": WORK}),
    "mac.zip": zipped({"a.ipynb": WORK, "__MACOSX/._a.ipynb": "x", ".ipynb_checkpoints/a-checkpoint.ipynb": OTHER}),
    "twice.zip": zipped({"inner.zip": zipped({"a.ipynb": WORK})}),
    "renamed.zip": zipped({"homework.bak": WORK, "report.pdf": "%PDF"}),
    "same.zip": zipped({"a.ipynb": WORK, "a (1).ipynb": WORK}),
    "export.zip": zipped({"a.ipynb": WORK, "a.py": "x = 2"}),
    "named.zip": zipped({"steps.ipynb": WORK, "last week.ipynb": OTHER, "helpers.py": "x = 2"}),
    "blank-beside.zip": zipped({"a.ipynb": WORK, "Untitled.ipynb": notebook([code("")])}),
}
REFUSED = {
    "a.py": (b"", "empty"),
    "spaces.py": (b"\xef\xbb\xbf \r\n", "empty"),
    "a.ipynb": (b"", "empty"),
    "blank.ipynb": (notebook([code("")]), "empty"),
    "nothing.zip": (zipped({}), "empty"),
    "cut.ipynb": (WORK[:-20], "unreadable"),
    "cut.py": (WORK[:-20], "unreadable"),
    "page.ipynb": (b"<!DOCTYPE html><html></html>", "unreadable"),
    "object.ipynb": (b"{}", "unreadable"),
    "list.ipynb": (b"[]", "unreadable"),
    "deep.ipynb": (b'{"cells":' + b"[" * 100_000, "unreadable"),
    "wide.ipynb": (b'{"cells":[],"x":[' + b"[]," * 2_000_000 + b"0]}", "unreadable"),
    "long.ipynb": (notebook([code("1")] * 2001), "unreadable"),
    "a.pdf": (b"%PDF-1.7", "unreadable"),
    "a.R": (b"x <- 1", "unreadable"),
    "a.docx": (zipped({"word/document.xml": "<w/>"}), "unreadable"),
    "binary.py": (bytes(range(256)), "unreadable"),
    "cut.zip": (zipped({"a.ipynb": WORK})[:-30], "unreadable"),
    "deep.zip": (zipped({"a.zip": zipped({"b.zip": zipped({"a.ipynb": WORK})})}), "unreadable"),
    "many.zip": (zipped({f"{n}.py": "" for n in range(300)}), "unreadable"),
    "bzip.zip": (zipped({"a.ipynb": WORK}, zipfile.ZIP_BZIP2), "unreadable"),
    "notes-beside-damage.zip": (zipped({"a.ipynb": WORK[:-20], "notes.txt": "hello"}), "unreadable"),
    "helper-beside-damage.zip": (zipped({"a.ipynb": WORK[:-20], "helpers.py": "x = 2"}), "unreadable"),
    "two.zip": (zipped({"a.ipynb": WORK, "b.ipynb": OTHER}), "ambiguous"),
    "copy.zip": (zipped({"steps.ipynb": WORK, "steps-Copy1.ipynb": OTHER}), "ambiguous"),
    "scripts.zip": (zipped({"steps.py": "x = 1", "steps (1).py": "x = 2"}), "ambiguous"),
}


@pytest.mark.parametrize("name", HANDED_IN)
def test_work_is_found_however_it_was_saved(exercise, name):
    assert [cell.source for cell in read_submission(HANDED_IN[name], name, exercise).cells] == ["x = 'é'"]


@pytest.mark.parametrize("name", REFUSED)
def test_each_failure_has_its_state_and_a_sentence(exercise, name):
    content, state = REFUSED[name]
    with pytest.raises(SubmissionError) as caught:
        read_submission(content, name, exercise)
    assert caught.value.state == state
    assert str(caught.value).endswith(".")


def test_work_is_preferred_to_the_untouched_handout(exercise):
    files = {"steps.ipynb": notebook(released(exercise, {})), "mine.py": RIGHT["q1"]}
    assert read_submission(zipped(files), "a.zip", exercise).cells[0].source == RIGHT["q1"]


def test_a_notebook_saved_as_a_script_loses_only_the_self_check(exercise):
    source = "from grader.selfcheck import self_check\r\nx = 1\r\nself_check('q1')\r\nmy_self_check = 2"
    assert read_submission(source.encode(), "a.py", exercise).cells[0].source == "\r\nx = 1\r\n\r\nmy_self_check = 2"


def test_a_script_that_opens_with_a_dict_is_not_a_notebook(exercise):
    assert read_submission(b'{"a": 1}["a"]', "a.py", exercise).cells[0].number is None


def test_a_zip_is_not_expanded_past_the_limit(exercise):
    with pytest.raises(SubmissionError, match="larger than 50 MB"):
        read_submission(zipped({"a.py": bytes(MAX_FILE_BYTES + 1)}), "a.zip", exercise)


def test_a_notebook_with_only_a_written_answer_is_not_empty(exercise):
    assert read_submission(notebook([markdown("It is skewed.")]), "a.ipynb", exercise).written


JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from(["code", "markdown", "answer", "q1", "# Your answer to q2", "é\ud83d"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["cell_type", "source", "metadata", "grader", "role", "question", "id"]), inner
        )
    ),
    max_leaves=12,
)


def read_or_refuse(content, name, exercise):
    try:
        submission = read_submission(content, name, exercise)
    except SubmissionError as error:
        assert error.cause != "cannot_open", error
    else:
        assert "".join([*(cell.source for cell in submission.cells), *submission.written.values()]).encode()


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(JSON, max_size=4))
def test_any_json_is_read_or_refused(exercise, cells):
    read_or_refuse(notebook(cells), "a.ipynb", exercise)


def test_a_zip_damaged_at_any_byte_is_read_or_refused(exercise):
    whole = zipped({"a.ipynb": WORK})
    for place in range(len(whole)):
        for byte in (b"\x01", b"\xff"):
            read_or_refuse(whole[:place] + byte + whole[place + 1 :], "a.zip", exercise)
