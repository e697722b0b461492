from tests.server.course import HOOK, RIGHT, TOTAL, hook
from tests.server.harness import wait_until

WITH_DATA = "---\ndatasets:\n  table: table.csv\n---\n\nAdd up x.\n\n```python solution\ntable.x.sum()\n```\n"


def test_edits_additions_and_removals_apply_to_the_next_request(client, folder):
    assert hook(client, code=RIGHT).json()["status"] == "passed"
    (folder / "total.md").write_text(TOTAL.replace("sum(counts)", "max(counts)"))
    assert hook(client, code=RIGHT).json()["status"] == "failed"
    (folder / "total.md").rename(folder / "week 2.md")
    assert hook(client, code=RIGHT).status_code == 404
    assert hook(client, "week 2", code="max(counts)").json()["status"] == "passed"


def test_data_that_arrives_or_changes_is_picked_up(client, folder):
    (folder / "sum.md").write_text(WITH_DATA)
    assert hook(client, "sum", code="table.x.max()").json()["status"] == "ungraded"
    (folder / "table.csv").write_text("x\n1\n2\n4\n")
    assert hook(client, "sum", code="table.x.iloc[:3].sum()").json()["status"] == "passed"
    (folder / "table.csv").write_text("x\n1\n2\n4\n9\n")
    assert hook(client, "sum", code="table.x.iloc[:3].sum()").json()["status"] == "failed"


def test_an_unreadable_exercise_harms_no_other_and_tells_students_nothing(client, folder, enrol, teacher):
    (folder / "broken.md").write_text(TOTAL.replace("timeout: 1", "timeout: [the-model-answer"))
    refused, ungraded = enrol().submit(RIGHT, "broken"), hook(client, "broken", code=RIGHT)
    assert (refused.status_code, ungraded.json()["status"], ungraded.json()["score"]) == (503, "ungraded", None)
    assert "broken.md" not in refused.text + ungraded.text
    assert "broken.md" in teacher.read("/exercises/broken")
    assert enrol().submit(RIGHT).json()["result"]["status"] == "passed"


def test_work_on_a_failing_solution_is_kept_and_graded_once_that_is_mended(folder, enrol, teacher, changes):
    (folder / "total.md").write_text(TOTAL.replace("sum(counts)", "sum(secret_name)"))
    reply = enrol().submit(RIGHT)
    assert reply.json()["result"]["status"] == "ungraded"
    assert "secret_name" not in reply.text + enrol().call("GET", "exercises/total/draft").text
    assert "secret_name" in teacher.read("/exercises/total")
    assert changes == []
    (folder / "total.md").write_text(TOTAL)
    wait_until(lambda: changes == [1])


def test_a_copy_in_a_subfolder_does_not_displace_the_original(client, folder, teacher):
    (folder / "old").mkdir()
    (folder / "old" / "total.md").write_text(TOTAL.replace("sum(counts)", "max(counts)"))
    assert [row["id"] for row in client.get("/api/exercises", headers=HOOK).json()] == ["report", "total"]
    assert hook(client, code=RIGHT).json()["status"] == "passed"
    assert "old/total.md" in teacher.read("")
