import csv
import io
import subprocess
import sys
import zipfile

import openpyxl
import pandas as pd
import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from grader.data.builtin import BUILTIN
from grader.data.tables import read_table
from grader.data.twins import alter
from grader.errors import GraderError

CLEAN = """\
city,mass,count
Zürich,4.25,1200
Oslo,-3.5,15
Köln,,2300400
Lima,1500.75,870
Cork,0.5,64
Riga,12.0,3100
"""
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
LINES = CLEAN.splitlines()
SAVED = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": EUROPEAN,
    "grouped with points": EUROPEAN.replace("1200", "1.200").replace("1500,", "1.500,").replace("3100", "3.100"),
    "grouped with spaces": EUROPEAN.replace("1200", "1\u00a0200").replace("1500,", "1\u00a0500,"),
    "grouped with commas": CLEAN.replace("1200", '"1,200"').replace("3100", '"3,100"'),
    "quoted decimal commas": "".join('"' + line.replace(";", '","') + '"\n' for line in EUROPEAN.splitlines()),
    "typeset minus": CLEAN.replace("-", "\u2212"),
    "sep line": "sep=;\n" + EUROPEAN,
    "BOM": CLEAN.encode("utf-8-sig"),
    "Windows": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "title": "Cities, 2024\n\n" + CLEAN,
    "titles from a spreadsheet": "Cities;;\nExported:;today;\n;;\n" + EUROPEAN,
    "empty rows": "\n,,\n".join(LINES) + "\n,,\n  \n",
    "empty columns": "".join(f",{line.replace(',', ',,', 1)},,\n" for line in LINES),
    "trailing separators": LINES[0] + "\n" + "".join(f"{line},\n" for line in LINES[1:]),
    "padding": CLEAN.replace(",", " , "),
    "header twice": "\n".join([*LINES[:3], LINES[0], *LINES[3:]]),
    "note": CLEAN + ",,\nFrom the census,,\n",
    "total": CLEAN + "Total,1514,2305649\n",
    "error cell": CLEAN.replace("Köln,,", "Köln,#DIV/0!,"),
}


def save(folder, content, name="data.csv"):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def twin_of(table):
    return alter({"data": table.frame}, 1, drop_rows=True)["data"]


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_reads_as_the_clean_one_and_so_does_its_twin(tmp_path, form):
    table = read_table(save(tmp_path, SAVED[form]))
    assert_frame_equal(table.frame, pd.read_csv(io.StringIO(CLEAN)))
    if form != "total":  # The total is written back as it was, and then no longer adds up.
        twin = twin_of(table)
        assert_frame_equal(read_table(save(tmp_path, table.file_bytes(twin))).frame, twin)


@pytest.mark.parametrize(
    ("form", "options"),
    [
        ("titles from a spreadsheet", {"sep": ";", "decimal": ",", "skiprows": 3}),
        ("grouped with points", {"sep": ";", "decimal": ",", "thousands": "."}),
        ("UTF-16", {"sep": "\t", "encoding": "utf-16"}),
        ("Windows", {}),
        ("empty columns", {"usecols": [1, 3, 4]}),
        ("total", {"skipfooter": 1, "engine": "python"}),
    ],
)
def test_code_that_reads_the_original_file_reads_the_twins(tmp_path, form, options):
    path = save(tmp_path, SAVED[form])
    table = read_table(path)
    assert_frame_equal(pd.read_csv(path, **options), table.frame)
    twin = twin_of(table)
    assert_frame_equal(pd.read_csv(io.BytesIO(table.file_bytes(twin)), **options), twin)


@pytest.mark.parametrize(
    "content",
    [
        '"","x"\n"1",2.5\n"2",3\n',
        ",,a,b\nu,v,1,2\nu,w,3,4\n",
        "x\n1\n2\n",
        "tags\na;b\n",
        '"id","x","y"\n"0",";","a\n;"\n',
        'name\n"Doe, A"\nRoe\n',
        "x,y\nNA,NA\n1,2\n",
        "x,y,z\na,1,\nb,2,\nc,,\n",
        "x,x\n1,2\n",
        "1,2\n3,4\n",
        "country,2019,2020\nPeru,1,2\n",
        "price,share\n$3,12%\n$4,15%\n",
        'ticked,mass\n"1,2",0.5\n3,1.5\n',
        "id,tags\n1,a;b\n2,c;d\n",
        'x,text\n1,"two\n\nlines"\n2,5\'11"\n',
        "firm,sales\nShell,5\nBP,4\nTotal,3\n",
        "Age:,Height:\n15,160\n16,170\n",
        "id,ok\n123456789012345678901234567890,True\n5,False\n",
    ],
)
def test_a_clean_file_gives_what_pandas_gives(tmp_path, content):
    path = save(tmp_path, content)
    assert_frame_equal(read_table(path).frame, pd.read_csv(path), check_exact=True)


CELLS = [
    st.integers(-(10**6), 10**6),
    st.floats(-1e6, 1e6) | st.just("NA"),
    st.from_regex(r'[b-dé]([a-d ,;"\n]{0,6}[a-d])?', fullmatch=True),
]


@st.composite
def tables(draw):
    kinds = draw(st.lists(st.sampled_from(CELLS), min_size=1, max_size=4))
    return [[f"v{n}" for n in range(len(kinds))], *draw(st.lists(st.tuples(*kinds), min_size=1, max_size=6))]


@settings(derandomize=True, max_examples=120, deadline=None)
@given(rows=tables(), separator=st.sampled_from(",;\t"))
def test_any_regular_table_gives_what_pandas_gives(tmp_path_factory, rows, separator):
    text = io.StringIO()
    if len(rows[0]) == 1:
        assume(";" not in str(rows))  # That could as well be a title over two columns.
        separator = ","
    csv.writer(text, delimiter=separator).writerows(rows)
    path = save(tmp_path_factory.getbasetemp(), text.getvalue())
    assert_frame_equal(read_table(path).frame, pd.read_csv(path, sep=separator), check_exact=True)


@settings(derandomize=True, max_examples=250, deadline=None)
@given(content=st.text('ab1.,,;\t"\n\n\r ', max_size=30) | st.binary(max_size=20))
def test_any_file_gives_a_table_or_a_message(tmp_path_factory, content):
    path = save(tmp_path_factory.getbasetemp(), content)
    try:
        table = read_table(path)
    except GraderError as error:
        assert str(path) in str(error)
    else:
        assert table.file_bytes(table.frame)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(word=st.text(st.characters(categories=["Lo", "Ll", "So"], min_codepoint=160), min_size=1, max_size=5))
@example(word="喊侥掣醋")
def test_utf_8_is_never_taken_for_another_encoding(tmp_path_factory, word):
    path = save(tmp_path_factory.getbasetemp(), f"name,city\n{word},Zürich\n")
    assert read_table(path).frame["name"][0] == word


def test_one_column_with_decimal_commas(tmp_path):
    assert read_table(save(tmp_path, "mass\n4,2\n5\n3,75\n")).frame["mass"].tolist() == [4.2, 5, 3.75]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "holds no table"),
        ("a.csv", "x,y\n", "line 1: there are column names, but no rows"),
        ("a.csv", "x,y\n1,2\n3,4\n5,6,7\n", "line 4: '7' is beyond the header's 2 columns"),
        ("a.csv", "x,y\n1,2,3\n4,5,6\n", "line 2: '3' is beyond"),
        ("a.csv", 'x,y\n1,2\n3,"four\n5,6\n', 'line 3: a cell opens with "'),
        ("a.tsv", "x\ty\na\t12\nb\t1,234\n", "line 3: '1,234' in column 'y' could be 1234 or 1.234"),
        ("a.csv", b"\x89PNG\r\n\x1a\n\0\0\0", "not a table"),
        ("a.xls", b"\xd0\xcf\x11\xe0\xa1\xb1", "old or password-protected"),
        ("a.xlsx", b"PK\x03\x04 cut short", "not a readable Excel workbook"),
        ("a.parquet", "x,y\n1,2\n", "not a readable Parquet file"),
    ],
)
def test_a_bad_file_names_its_cause(tmp_path, name, content, message):
    with pytest.raises(GraderError, match=message):
        read_table(save(tmp_path, content, name))


def test_missing_and_oversized_files_are_refused(tmp_path):
    with pytest.raises(GraderError, match="No such file"):
        read_table(tmp_path / "absent.csv")
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(251 * 2**20)
    with pytest.raises(GraderError, match="over the limit"):
        read_table(tmp_path / "big.csv")


def test_a_workbook_that_expands_too_far_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("grader.sheets.excel.MAX_EXPANDED_MB", 1)
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", bytes(2**21))
    with pytest.raises(GraderError, match="expands to over"):
        read_table(tmp_path / "a.xlsx")


def test_a_workbook_keeps_its_sheet_and_title_in_the_twin(tmp_path):
    frame = pd.read_csv(io.StringIO(CLEAN)).assign(day=pd.date_range("2024-01-01", periods=6))
    path = tmp_path / "data.xlsx"
    with pd.ExcelWriter(path) as writer:
        writer.book.create_sheet("About")["A1"] = "A cover sheet"
        frame.to_excel(writer, sheet_name="Cities", index=False, startrow=2, startcol=1)
        writer.book["Cities"]["A1"] = "Cities of the world"
    options = {"sheet_name": "Cities", "skiprows": 2, "usecols": "B:E"}
    table = read_table(path)
    assert_frame_equal(table.frame, pd.read_excel(path, **options))
    twin = twin_of(table)
    assert_frame_equal(pd.read_excel(io.BytesIO(table.file_bytes(twin)), **options), twin)
    assert openpyxl.load_workbook(io.BytesIO(table.file_bytes(twin)))["Cities"]["A1"].value == "Cities of the world"


def test_parquet_keeps_its_types_and_index_in_the_twin(tmp_path):
    frame = pd.read_csv(io.StringIO(CLEAN)).astype({"count": "Int32"}).set_index("city").assign(tags=[[1, 2]] * 6)
    frame.to_parquet(tmp_path / "data.parquet")
    table = read_table(tmp_path / "data.parquet")
    assert_frame_equal(table.frame, frame)
    twin = twin_of(table)
    assert twin.index.name == "city"
    assert_frame_equal(pd.read_parquet(io.BytesIO(table.file_bytes(twin))), twin)


def test_reading_a_sheet_imports_no_heavy_library():
    code = (
        "import sys; from grader.data.builtin import BUILTIN; from grader.sheets.sheet import open_sheet;"
        "print(len(open_sheet(BUILTIN['penguins']).body), {'pandas', 'numpy', 'openpyxl'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "333 set()"


def test_penguins_give_the_books_pre():
    penguins = read_table(BUILTIN["penguins"]).frame
    mass = penguins["body_mass_kg"]
    sse = ((mass - (-5.872 + 50.153 * penguins["flipper_length_m"])) ** 2).sum()
    assert 1 - sse / ((mass - mass.mean()) ** 2).sum() == pytest.approx(0.762092154937311, rel=1e-13)


@pytest.mark.shared
def test_penguins_are_the_books_rows(shared):
    ours, books = (path.read_text().splitlines() for path in (BUILTIN["penguins"], shared / "reference/penguins.csv"))
    assert ours[0] == books[0]
    assert sorted(ours) == sorted(books)
