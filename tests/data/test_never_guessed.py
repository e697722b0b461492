"""The student's file, read with plain pandas, is the grader's table, and no cell is changed by a guess."""

import io

import pandas as pd
import pytest

import grader
from grader.data.tables import read_table
from grader.errors import GraderError
from tests.building import block, outcome
from tests.release.handouts import release

ROWS = [(f"0{2100 + n}", f"{n:04}", ["None", "Cat", "Dog"][n % 3], 1.5 * n + n % 4) for n in range(1, 16)]
PETS = "area,badge,pet,kg\n" + "".join(",".join(map(str, row)) + "\n" for row in ROWS)


def exercise(folder, sandbox, content, solution="len(pets)", settings=""):
    (folder / "data").mkdir()
    (folder / "data/pets.csv").write_text(content)
    (folder / "e.md").write_text(
        f"---\ndatasets: {{pets: data/pets.csv}}\n{settings}\n---\n" + block("solution", solution)
    )
    return grader.load(folder / "e.md", sandbox=sandbox)


@pytest.mark.parametrize(
    "content", [PETS + ",,,\n,,,\n", "Our pets\n\n" + PETS, PETS.replace(",", ";").replace(".", ",")]
)
def test_plain_pandas_reads_the_graders_table(tmp_path, sandbox, content):
    pets = exercise(tmp_path, sandbox, content, "pets.kg.sum() / len(pets)")
    assert outcome(pets.grade("import pandas as pd\nt = pd.read_csv('pets.csv')\nt.kg.sum() / len(t)")) == "passed"
    release(pets, tmp_path / "out")
    for name in ("pets.csv", "data/pets.csv"):
        pd.testing.assert_frame_equal(
            pd.read_csv(tmp_path / "out" / name), read_table(tmp_path / "data/pets.csv").frame
        )


def test_a_dataset_that_is_also_under_files_stays_as_it_was_saved(tmp_path, sandbox):
    pets = exercise(tmp_path, sandbox, PETS.replace(",", ";"), settings="files: [data/pets.csv]")
    assert pets.data_files()["pets.csv"] == PETS.replace(",", ";").encode()


def test_each_students_own_data_keep_their_text(tmp_path, sandbox):
    own = exercise(tmp_path, sandbox, PETS, settings="personal: true").data_files("s1")["pets.csv"]
    theirs, ours = (pd.read_csv(io.BytesIO(each), dtype=str, keep_default_na=False) for each in (own, PETS.encode()))
    assert theirs.iloc[:, :3].equals(ours.iloc[:, :3]) and not theirs.kg.equals(ours.kg)


def test_twins_keep_their_text(tmp_path, sandbox):
    solution = "import pandas as pd\nt = pd.read_csv('data/pets.csv', dtype=str, keep_default_na=False)\n"
    solution += "assert t.area.str.startswith('0').all() and 'None' in set(t.pet)\nt.kg.astype(float).mean()"
    pets = exercise(tmp_path, sandbox, PETS, solution)
    assert outcome(pets.grade(str(pd.read_csv(io.StringIO(PETS)).kg.mean()))) == "typed-in"


@pytest.mark.parametrize("content", ["name,score,\na,1,late\nb,2,\nc,3,\n", "Name:,Age:\na,1\nb,2\n"])
def test_the_header_is_kept(tmp_path, content):
    (tmp_path / "t.csv").write_text(content)
    pd.testing.assert_frame_equal(read_table(tmp_path / "t.csv").frame, pd.read_csv(tmp_path / "t.csv"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'pay,boxes\n"1,200","1,2"\n"22,000",3\n', "could be 1200"),
        ("name\nJos\u00e9\n".encode("mac_roman"), "not UTF-8"),
    ],
)
def test_a_doubt_stops_with_its_cause(tmp_path, content, cause):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(GraderError, match=cause):
        read_table(tmp_path / "t.csv")
