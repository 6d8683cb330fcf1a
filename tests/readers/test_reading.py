import datetime
import io
import re
import zipfile

import openpyxl
import pytest

from oddsproof import InputError, Table
from oddsproof.readers import read_source

CLEAN = "light,tone,reward\n0,0,0\n0,1,1\n1,0,0\n1,1,1\n1,1,0\n0,0,0\n"
EXPECTED = "Table.of([2, 1, 1, 2], [0, 1, 0, 1])"


def add_column(name, cells, first=False):
    pairs = zip(CLEAN.splitlines(), [name, *cells], strict=True)
    return "".join(f"{cell},{line}\n" if first else f"{line},{cell}\n" for line, cell in pairs)


def build_workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


ROWS = [["light", "tone", "reward"], *([*map(int, r.split(","))] for r in CLEAN.split()[1:])]
FILE_VARIANTS = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "stray spaces": CLEAN.replace(",", " , "),
    "excel's separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "byte-order mark": CLEAN.replace("light", '"light"').encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "capitals": CLEAN.replace("reward", " REWARD"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,\n"),
    "trailing commas": CLEAN.replace("0\n", "0,,\n"),
    "title": "Reward, by cue\n\n" + CLEAN,
    "title over semicolons": "Rats, 2024, lab 3\n" + CLEAN.replace(",", ";"),
    "footnote": CLEAN + "\nSource: our lab\n",
    "marked footnotes": CLEAN + "Note. N = 6\n* p < .05\nData from our lab, Edmonton\n",
    "footnote of plain words": CLEAN + "\nCollected in March\nby two students\n",
    "details above": "Subject,12,Session,3\n" + CLEAN,
    "codebook above": "light,the lamp,binary,in\nreward,the food,binary,out\n\n" + CLEAN,
    "no last line break": CLEAN.strip(),
    "spss": CLEAN.replace("0", ".00").replace("1", "1.00"),
    "decimals": CLEAN.replace("0", "0.0").replace("1", "1.00"),
    "decimal commas": CLEAN.replace(",", ";").replace("0", "0,0").replace("1", "1,0"),
    "words": CLEAN.replace("0", "No").replace("1", "yes"),
    "truths": CLEAN.replace("0", "FALSE").replace("1", "TRUE"),
    "letters": CLEAN.replace("0", "F").replace("1", "T"),
    "write.csv": add_column('""', [f'"{n}"' for n in range(1, 7)], first=True),
    "write.table": add_column("", range(1, 7), first=True)[1:].replace(",", " "),
    "reward as a remark": add_column("", range(6), first=True)
    .replace("reward", "reward,notes")
    .replace("1,0,1,1", "1,0,1,1,reward"),
    "pandas index": add_column("", range(6), first=True),
    "counted": "light,tone,reward,count\n0,0,0,2\n0,1,1,1\n1,0,0,1\n1,1,1,1\n1,1,0,1\n1,0,1,0\n",
    "patterns": "light,tone,presented,rewarded\n1,1,2,1\n0,0,1,0\n0,1,1,1\n1,0,1,0\n0,0,1,0\n",
    "xlsx": build_workbook(data=ROWS),
    "xlsx, set in": build_workbook(
        about=[["Rats"]], data=[["Rats"], [], *([None, *r] for r in ROWS)]
    ),
    "xlsx with a codebook": build_workbook(
        codebook=[["name", "type"], ["reward", "binary"], ["Light", "binary"], ["tone", "binary"]],
        data=ROWS,
    ),
    "xlsx truths": build_workbook(data=[ROWS[0], *([*map(bool, row)] for row in ROWS[1:])]),
}


@pytest.mark.parametrize("form", FILE_VARIANTS)
def test_file_variant_equals_clean_file(read_content, form):
    table = read_content(FILE_VARIANTS[form]).table
    assert (table.cues, repr(table)) == (("light", "tone"), EXPECTED)


@pytest.mark.parametrize(
    ("name", "encoding", "option"),
    [
        ("Lumière", "cp1252", None),
        ("año", "cp1252", None),
        ("ÅÄÖ", "utf-8", None),
        ("свет", "cp1251", "Windows-1251"),
        ("Größe", "utf-8-sig", "utf-8-sig"),
        ("Größe", "utf-16-le", "utf-16-le"),
    ],
)
def test_column_names_are_decoded(read_content, name, encoding, option):
    content = CLEAN.replace("light", name).encode(encoding)
    assert read_content(content, encoding=option).table.cues[0] == name


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("id", range(6)),
        ("code", ["a7", "b2", "c9", "d1", "e4", "f0"]),
        ("Subject", ["S1", "S1", "S1", "S2", "S2", "S2"]),
        ("subject", [1] * 6),
        ("block", [1, 1, 2, 2, 3, 3]),
        ("session", [0, 0, 1, 1, 2, 2]),
        ("rt", [0.41, 0.52, 0.38, 0.41, 0.77, 0.6]),
        ("notes", ["", "late", "", "", "ok", ""]),
        ("Bemerkung", ["", '"zu spät,\nmüde"', "", "", "", ""]),
        ("when", ["2024-01-05"] * 3 + ["2024-01-06"] * 3),
        ("lab", ["Edmonton"] * 6),
        ("unused", [""] * 6),
    ],
)
def test_metadata_column_is_unused_and_reported(read_content, name, cells):
    result = read_content(add_column(name, cells))
    assert repr(result.table) == EXPECTED
    assert [note.split(":")[0] for note in result.notes] == [f"Left out column {name!r}"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (add_column("x", [0, 1, "", 1, 0, 1]), "row 4, column 'x': the value is missing"),
        (add_column("x", [0, 1, 0, "NA", 0, 1]), "row 5, column 'x': the value is missing"),
        (add_column("x", ["x", "", "", "x", "", ""]), "row 3, column 'x'"),
        (add_column("x", [0, 1, 2, 1, 0, 1]), "row 4, column 'x': '2' is neither '0' nor '1'"),
        (add_column("x", [0, 1, "O", "l", 0.5, 1]), "row 4, column 'x': 'O' is neither"),
        (add_column("x", [1, 1, 1, 1, "l", 1]), "row 6, column 'x': 'l' is not 0 or 1"),
        (add_column("x", [1, 2, 1, 2, 1, 2]), "--present 'x=1' or --present 'x=2'"),
        (add_column("sex", "MFMFMF"), "--present 'sex=F' or --present 'sex=M'"),
        (add_column("sex", ["m", "f", "m", "ff", "m", "f"]), "row 5, column 'sex': 'ff'"),
        (add_column("Freq", [5, 9, 12, 3, 8, 40]), "use --count 'Freq'"),
        (add_column("sex", ["m", "f", "male", "female", "m", "male"]), "column 'sex'"),
        (add_column("drug", ["was given", ""] * 3), "row 3, column 'drug'"),
        (add_column("day", [0, 1, 0, 1, 2, 0]), "row 6, column 'day': '2' is neither"),
        (add_column("freq", range(1, 7)), "use --count 'freq'"),
        (add_column("n", [12, 30, "-", 90, 7, 8]), "use --count 'n'"),
        (add_column("n_patients", ['"1,200"', '"2,500"'] * 3), "use --count 'n_patients'"),
        ("x,reward,n\n1,1,50\n", "use --count 'n'"),
        ("x,reward,subjects\n0,0,12\n0,1,30\n1,0,5\n1,1,90\n", "use --count 'subjects'"),
        ("x,y,reward,Anzahl\n0,0,0,7\n0,1,1,3\n1,1,1,9\n", "use --count 'Anzahl'"),
        ("x,sex,presented,rewarded\n0,1,5,4\n1,1,5,4\n0,2,5,3\n", "--present 'sex=1'"),
        (add_column("", [0, 1, 0, 1, 1, 0]), "column 4 looks like a cue, but has no name"),
        (add_column("Light", [0, 1, 0, 1, 1, 0]), "columns 1 and 4 are both named"),
        (add_column("notes", ["a", '"', '"', "b", "c", "d"]), "row 3: a quotation mark"),
        (add_column("notes", ["a", '"open', "", "b", "c", "d"]), "row 3: a quotation mark"),
        ("x,reward,Anzahl\n0,0,7\n0,1,3\n1,0,2\n1,1,9\n", "use --count 'Anzahl'"),
        ("\n\n" + CLEAN + "1,1,2\n", "row 10, column 'reward': '2'"),
        (CLEAN + "1,1\n", "row 8, column 'reward': the value is missing"),
        (CLEAN + "1,1,0,1\n", "row 8 has 4 cells, but the header has 3"),
        (CLEAN + CLEAN, "row 8, column 'reward'.*--skip-rows"),
        (CLEAN + ",,,1,0,1\n", "row 8 has 6 cells"),
        (CLEAN + "\n1; 0; 1\n", "row 9, column 'reward': the value is missing"),
        (CLEAN + "\nyes no yes\n", "row 9, column 'reward': the value is missing"),
        (CLEAN + "no marks here\n", "row 8, column 'reward': the value is missing"),
        (CLEAN + "\nthe last one,1\n", "row 9, column 'reward': the value is missing"),
        ("id,x,reward\nrat 1,0,1\nrat 2,1,0\n\nrat 3,1,\n", "row 5, column 'reward'"),
        ("id,x,reward\na,0,1\nb,1,0\nc;1;0\n", "row 4, column 'reward'"),
        ("x,reward\nye,mabye\nno,yes\nyes,no\n", "row 2, column 'reward'"),
        ("g,presented,rewarded\nlow,12 rats,5 rats\n1,9,3\n0,8,2\n", "row 2, column 'presented'"),
        ("x,reward\n" + "0,1\n" * 40 + "\na,b,c,reward\n0,0,1,0\n", "--skip-rows 1-42"),
        ("x,reward\non,yes\n\na,b,c,d,reward\n0,0,1,1,0\n", "--skip-rows 1-3"),
        (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "password"),
        ("x,reward\nlight on,1\nlight off,0\n\nlight on,\n", "row 5, column 'reward'"),
        ("x,reward\nCS: a,yes\nCS: b,no\nCS: c,maybe\n", "row 4, column 'reward': 'maybe'"),
        (CLEAN + "Total,3,2\n", "row 8, column 'reward'"),
        ("1,0,1\n" + CLEAN, "row 1 looks like data"),
        ("0,10,3\nx,presented,rewarded\n1,20,7\n", "row 1 looks like data"),
        ("on,fed\nx,reward\non,fed\noff,not\n", "row 1 looks like data"),
        ("x,y;reward\0\n0,1\n", "no column 'reward'"),
        (CLEAN.replace("reward", "won"), "no column 'reward'.*'light', 'tone', 'won'"),
        ("x,presented,rewarded\n0,5,6\n", "row 2, column 'rewarded': 6 rewards in only 5"),
        ("x,presented,rewarded\n0,5,0.4\n", "row 2, column 'rewarded': '0.4'"),
        ("x,presented,rewarded\n0,-5,0\n", "'-5' is not a count"),
        ("x,presented,rewarded\n0,1e300,0\n", "over the limit"),
        ("x;presented;rewarded\n0;1.000;0\n", "may have decimals or thousands"),
        ("id,x,presented,rewarded\na,0,5,1\nb,1,5,4\nTotal,1,10,5\n", "row 4.*--totals"),
        (",id,x,presented,rewarded\n,a,1,5,4\n,Sum,1,5,4\n,b,0,2,1\n", "row 3.*--totals"),
        ("x,reward,presented,rewarded\n0,1,1,1\n", "choose with --reward"),
        ("id,reward\n7,1\n8,0\n9,1\n", "no column of cues. Left out column 'id'"),
        ('"",x,fed\n1,0,reward\n2,1,none\n', "no column 'reward'.*row 1 has 'x', 'fed'"),
        ("x,reward\n", "no rows below the header"),
        ("", "is empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\x81\x8d", "is not text"),
        (build_workbook(a=ROWS)[:-6] + b"\xff\xff\0\0\0\0", "is not a workbook"),  # a wrong offset
        (b"PK\x03\x04 and no more", "is not a workbook"),
        (build_workbook(a=ROWS, b=ROWS), "the sheets 'a', 'b' each hold a table"),
        (build_workbook(a=[*ROWS, ["#N/A"] * 3]), "row 8, column 'reward': the value is missing"),
        (build_workbook(a=[*ROWS, [None] * 3 + [1, 0, 1]]), "row 8, column 'reward'"),
        (build_workbook(a=[*ROWS, {"CZZ": "stray"}]), "row 8 and column CZZ"),
        (build_workbook(a=[[], *ROWS, [1, datetime.date(2024, 1, 1), 0]]), "row 9, column 'tone'"),
        (",".join(f"c{n}" for n in range(63)) + ",reward\n" + "0," * 63 + "1\n", "62 cues"),
        ("c," * 2001 + "reward\n", "the limit is 2,000"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_invalid_file_error_has_location(read_content, content, message):
    with pytest.raises(InputError, match=f"data.csv: .*{message}"):
        read_content(content)


@pytest.mark.parametrize("text", ["1200", "1200.0", "1.2e+03", '"1,200"', "1 200", "1'200"])
def test_count_formats_are_parsed(read_content, text):
    table = read_content(f"x,presented,rewarded\n0,{text},3\n1,4,2\n").table
    assert table.presented.tolist() == [1200, 4]


def test_footnote_is_reported(read_content):
    (skipped,) = read_content(CLEAN + "\nSource: our lab\nMarch to May\n").skipped_rows
    assert skipped.rows == (9, 10)
    assert "Source: our lab" in skipped.reason


@pytest.mark.parametrize("cells", ["7 7 5 3", ".3 .3 .5 .7", "30% 30% 50% 70%"])
def test_column_derived_from_counts_is_unused(read_content, cells):
    rows = zip(["0,0,10,3", "0,1,10,3", "1,0,10,5", "1,1,10,7"], cells.split(), strict=True)
    content = "x,y,presented,rewarded,z\n" + "".join(f"{row},{cell}\n" for row, cell in rows)
    result = read_content(content)
    assert result.table == Table.of(10, [3, 3, 5, 7], cues=["x", "y"])
    assert result.notes == ("Left out column 'z': it follows from the counts.",)
    with pytest.raises(InputError, match="column 'z'"):
        read_content(content.replace("1,1,10,7", "1,1,10,9"))


def test_cue_value_named_total_is_not_a_total(read_content):
    content = "schedule,presented,rewarded\npartial,10,5\ntotal,10,10\n"
    assert read_content(content, present={"schedule": "total"}).table.rewarded.tolist() == [5, 10]


@pytest.mark.parametrize("stray", [True, False])
def test_distant_cell_is_refused_only_with_a_value(read_content, stray):
    book = openpyxl.load_workbook(io.BytesIO(build_workbook(data=ROWS)))
    corner = book.active["XFD1048576"]
    corner.number_format, corner.value = "0.00", "x" if stray else None
    book.save(buffer := io.BytesIO())
    if stray:
        with pytest.raises(InputError, match="row 1048576 and column XFD"):
            read_content(buffer.getvalue())
    else:
        assert repr(read_content(buffer.getvalue()).table) == EXPECTED


def test_options_assign_roles_and_present_values(read_content):
    content = "Admit,Sex,Dept,Freq\nin,M,b,5\nout,M,b,2\nin,F,A,1\nout,F,C,4\n"
    table = read_content(
        content, reward="admit", count="Freq", present={"Admit": "IN", "sex": "f"}, split="Dept"
    ).table
    assert table.cues == ("Sex", "Dept=b", "Dept=C")
    assert table.patterns.tolist() == [[0, 1, 0], [1, 0, 0], [1, 0, 1]]
    assert (table.presented.tolist(), table.rewarded.tolist()) == ([7, 1, 4], [5, 1, 0])
    assert table.variables == {"Dept": ("Dept=b", "Dept=C")}


def test_options_choose_the_cues_and_the_sheet(read_content):
    assert read_content(CLEAN, cues=["tone", "light"]).table.rewarded.tolist() == [0, 0, 1, 1]
    assert read_content(CLEAN, ignore=["light"]).table.cues == ("tone",)
    assert repr(read_content(build_workbook(a=ROWS[:2], b=ROWS), sheet="B").table) == EXPECTED
    assert read_content("count,reward\n0,1\n1,0\n", cues=["count"]).table.cues == ("count",)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cues": ["lihgt"]}, "no column 'lihgt'; the columns are 'light'"),
        ({"cues": ["light"], "ignore": ["light"]}, "more than one role"),
        ({"present": {"light": "on"}}, "never has the value 'on'"),
        ({"reward": "tone", "rewarded": "reward"}, "--reward.*--rewarded"),
        ({"count": "n"}, "does not have the columns 'reward' and 'n'"),
        ({"sheet": "a"}, "this is not a workbook"),
        ({"totals": "drop"}, "totals.*'drop'"),
        ({"skip_rows": ["two"]}, "skip_rows"),
        ({"skip_rows": [0]}, "skip_rows"),
        ({"variables": {"v": ["light", "tone"]}}, "row 5.*'light', 'tone'"),
        ({"variables": {"v": ["light", "odor"]}}, "'odor'"),
        ({"presented": "light", "unrewarded": "tone"}, "--presented.*--unrewarded"),
        ({"encoding": "klingon"}, "is not text in klingon"),
    ],
)
def test_invalid_option_is_refused(read_content, options, message):
    with pytest.raises(InputError, match=message):
        read_content(CLEAN, **options)


def test_oversized_file_is_refused(tmp_path):
    with (path := tmp_path / "sparse.csv").open("wb") as file:
        file.truncate(10**9 + 1)
    with pytest.raises(InputError, match="1 GB"):
        read_source(path)


def edit_workbook(rows, edit):
    book = openpyxl.load_workbook(io.BytesIO(build_workbook(data=rows)))
    edit(book)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def test_merged_cell_fills_its_range_unless_it_is_a_title(read_content):
    def merge_cells(book):
        for cells in ("A1:D1", "A3:A4", "A5:A6", "A7:D7"):
            book.active.merge_cells(cells)

    counts = [[0, 0, 9, 1], [None, 1, 9, 2], [1, 0, 9, 3], [None, 1, 9, 4]]
    rows = [["Study 2"], ["x", "y", "presented", "rewarded"], *counts, ["Source: our lab"]]
    table = read_content(edit_workbook(rows, merge_cells)).table
    assert table == Table.of(9, [1, 2, 3, 4], ["x", "y"])


def test_hidden_sheet_is_read_only_by_name(read_content):
    def hide_table(book):
        book.create_sheet("about").append(["Rats"])
        book.active = 1
        book["data"].sheet_state = "hidden"

    content = edit_workbook(ROWS, hide_table)
    with pytest.raises(InputError, match="--sheet"):
        read_content(content)
    assert repr(read_content(content, sheet="data").table) == EXPECTED


@pytest.mark.parametrize(("stored", "is_valid"), [("", False), ("0", False), ("1", True)])
def test_formula_needs_a_stored_result(read_content, stored, is_valid):
    source = zipfile.ZipFile(io.BytesIO(build_workbook(data=[*ROWS, ["=A5", "=B5", "=C5"]])))
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as target:
        for name in source.namelist():
            xml = re.sub("<v ?/>|<v></v>", f"<v>{stored}</v>", source.read(name).decode())
            target.writestr(name, xml)
    if is_valid:
        assert read_content(buffer.getvalue()).table.presented.tolist() == [2, 1, 1, 3]
    else:
        with pytest.raises(InputError, match="row 8, column 'light'"):
            read_content(buffer.getvalue())


def test_uncalculated_formula_is_allowed_in_excluded_column(read_content):
    content = build_workbook(data=[[*ROWS[0], "both"], *([*row, "=A2*B2"] for row in ROWS[1:])])
    for options in ({"ignore": "both"}, {"cues": ["light", "tone"]}):
        assert repr(read_content(content, **options).table) == EXPECTED
    with pytest.raises(InputError, match="row 2, column 'both'"):
        read_content(content)


def test_workbook_numbers_are_unambiguous(read_content):
    rows = [["x", "presented", "rewarded"], [0, 100, 7.000000000000001], [1, 10, 3]]
    assert read_content(build_workbook(data=rows)).table == Table.of([100, 10], [7, 3], ["x"])
    rows = [["x", "reward", "w"], [0, 1, 1.125], [1, 1, 2.375]]
    table = read_content(build_workbook(data=rows), count="w").table
    assert table.presented.tolist() == [1.125, 2.375]


def test_uncalculated_formula_is_allowed_beside_the_table(read_content):
    rows = [ROWS[0], [*ROWS[1], None, "mean", "=AVERAGE(C2:C7)"], *ROWS[2:]]
    assert repr(read_content(build_workbook(data=rows)).table) == EXPECTED
