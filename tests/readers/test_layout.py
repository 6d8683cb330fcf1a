import argparse

import pytest

from oddsproof import InputError, Table
from oddsproof.cli.columns import add_column_options, get_column_options
from oddsproof.readers import read_source


def test_filler_rows_are_skipped_and_reported(read_content):
    content = "x,food,keys\n,,space\n1,1,j\n0,0,f\nNA,NA,\n0,1,j\n,,space\n"
    result = read_content(content, cues="x", reward="food")
    assert result.table == Table.of([2, 1], [1, 1], ["x"])
    assert [skipped.rows for skipped in result.skipped_rows] == [(2, 5, 7)]
    assert [column.role for column in result.columns] == ["cue", "reward", "unused"]


@pytest.mark.parametrize(
    "labels",
    ['Lamp,Door\n"{""Id"":""Q1""}","{""Id"":""Q2""}"\n', "Q1,Q2\n", "On?,Open?\n", "(y/n),(y/n)\n"],
)
def test_label_rows_are_skipped_and_reported(read_content, labels):
    result = read_content(f"Q1,Q2\n{labels}No,Yes\nYes,No\nYes,Yes\n", reward="Q2")
    assert result.table == Table.of([1, 2], [1, 1], ["Q1"])
    assert sum(len(skipped.rows) for skipped in result.skipped_rows) == labels.count("\n")


def test_skip_rows_selects_one_of_two_tables(read_content):
    content = "x,reward\n0,1\n1,0\n\na,b,reward\n0,1,1\n1,0,0\n"
    assert read_content(content, skip_rows=range(1, 5)).table.cues == ("a", "b")
    assert read_content(content, skip_rows=range(5, 99)).table.cues == ("x",)


@pytest.mark.parametrize("no_outcome", ["nothing", ""])
def test_cue_list_gives_a_cue_for_each_name(read_content, no_outcome):
    content = f"cues\tout\nc_A\tfood\nc_a_A\twater_food\nc\t{no_outcome}\nc_a\twater\n"
    options = {"cue_list": "cues", "reward": "out", "present": {"out": "food"}}
    expected = Table.from_trials(
        [[1, 1, 0], [1, 1, 1], [1, 0, 0], [1, 0, 1]], [1, 1, 0, 0], ["c", "A", "a"]
    )
    assert read_content(content, **options).table == expected
    assert read_content(content, ignore="c", **options).table.cues == ("A", "a")
    assert read_content(content, cues=["a"], **options).table.cues == ("a",)


@pytest.mark.parametrize("cell", ["NA", "a_a"])
def test_invalid_cue_list_is_refused(read_content, cell):
    with pytest.raises(InputError, match="row 3, column 'cues'"):
        read_content(f"cues,reward\na,1\n{cell},0\n", cue_list="cues")


def test_unrewarded_replaces_presented(read_content):
    table = read_content("x,won,lost\n1,46,28\n0,21,62\n", rewarded="won", unrewarded="lost").table
    assert table == Table.of([83, 74], [21, 46], ["x"])


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (("1.250", "0.875"), {}, [1.25, 0.875]),
        (("1,250", "0,875"), {}, [1.25, 0.875]),
        (("1.250", "7,5"), {}, [1250, 7.5]),
        (("1.250", "2.500"), {"decimal": "."}, [1.25, 2.5]),
        (("1.250", "2.500"), {"decimal": ","}, [1250, 2500]),
        (("1.250,5", "3"), {}, [1250.5, 3]),
    ],
)
def test_decimal_mark_comes_from_column_or_option(read_content, cells, options, expected):
    content = "x;reward;w\n0;1;{}\n1;1;{}\n".format(*cells)
    assert read_content(content, count="w", **options).table.presented.tolist() == expected


@pytest.mark.parametrize("counts", ["123456", "123123", "654321", "314265", "011010", "011223"])
def test_default_count_column_that_may_be_counter_or_cue_is_refused(read_content, counts):
    content = "x,reward,count\n" + "".join(f"{n % 2},1,{c}\n" for n, c in enumerate(counts))
    with pytest.raises(InputError, match="--count 'count'"):
        read_content(content)
    assert read_content(content, count="count").table.presented.sum() == sum(map(int, counts))
    assert read_content(content, ignore="count").table.presented.sum() == len(counts)


@pytest.mark.parametrize("name", ["Anzahl", "weight", "n"])
@pytest.mark.parametrize("sites", ["a", "abcd"])
@pytest.mark.parametrize("step", [1, 7, 1.25])
@pytest.mark.parametrize("options", [{}, {"cues": "x"}, {"ignore": "site"}])
def test_frequency_table_with_unassigned_counts_is_refused(
    read_content, name, sites, step, options
):
    cells = [f"{site},{x},{reward}" for site in sites for x in "01" for reward in "01"]
    rows = [f"{cell},{10 + step * index}" for index, cell in enumerate(cells)]
    with pytest.raises(InputError, match=f"--count '{name}'"):
        read_content("\n".join([f"site,x,reward,{name}", *rows]), **options)


def test_one_trial_for_each_subject_and_pattern_is_not_a_frequency_table(read_content):
    rows = [f"s{n // 2},{n % 2},{n % 3 % 2},{400 + 13 * n}" for n in range(12)]
    assert read_content("\n".join(["subject,x,reward,rt", *rows])).table.presented.sum() == 12


@pytest.mark.parametrize("levels", [("AA", "Aa", "BB"), ("1.1", "1.10", "2"), ("1", "01", "2")])
def test_similar_categories_need_the_spellings_option(read_content, levels):
    content = "g,presented,rewarded\n" + "".join(f"{level},10,3\n" for level in levels)
    with pytest.raises(InputError, match=r"row 3, column 'g'.*--spellings"):
        read_content(content, split="g")
    assert len(read_content(content, split="g", spellings="distinct").table.patterns) == 3
    assert len(read_content(content, split="g", spellings="merge", totals="keep").table.cues) == 1


def test_letter_case_in_binary_column(read_content):
    genotypes = "g,x,reward\nAa,0,1\naa,1,0\nAa,1,1\n"
    with pytest.raises(InputError, match="--present 'g=Aa'"):
        read_content(genotypes)
    assert read_content(genotypes, present={"g": "aa"}).table.rewarded.tolist() == [1, 1, 0]
    with pytest.raises(InputError, match="--spellings"):
        read_content(genotypes + "BB,0,0\n", present={"g": "aa"})
    result = read_content("sex,reward\nMale,1\nmale,0\nfemale,1\n", present={"sex": "MALE"})
    assert (result.table.presented.tolist(), len(result.notes)) == ([1, 2], 1)


@pytest.mark.parametrize(
    ("header", "last_row", "options", "expected"),
    [
        ("d=B,d=C", "0,0", {}, {"d": ("d=B", "d=C")}),
        ("d=B,d=C", "1,1", {}, {}),
        ("d=B,e=C", "0,0", {}, {}),
        ("B,C", "0,0", {}, {}),
        ("B,C", "0,0", {"variables": {"d": ["c", "B"]}}, {"d": ("B", "C")}),
    ],
)
def test_exclusive_cues_form_a_variable(read_content, header, last_row, options, expected):
    content = f"{header},reward\n1,0,1\n0,1,0\n{last_row},1\n"
    assert read_content(content, **options).table.variables == expected


def test_phases_are_in_order_of_first_appearance_with_the_same_cues(read_content):
    content = "stage,A,B,reward,count\nz,1,0,1,2\na,1,1,1,5\nz,0,1,0,1\na,1,0,0,9\n"
    result = read_content(content, phase="stage", keep_order=True)
    assert [phase.name for phase in result.phases] == ["z", "a"]
    assert result.phases[1].table == Table.from_counts([[1, 1], [1, 0]], [5, 9], [5, 0], ["A", "B"])
    inputs, targets = result.phases[0].rows.expand_trials()
    assert (inputs.tolist(), targets.tolist()) == ([[1, 0], [1, 0], [0, 1]], [1, 1, 0])
    assert result.table.presented.sum() == 17


@pytest.mark.parametrize(
    ("name", "cells", "options", "is_candidate"),
    [
        ("block", "12312312", {}, True),
        ("block", "12312312", {"ignore": "block"}, False),
        ("block", "11111111", {"cues": "x"}, False),
        ("phase", "00001111", {}, True),
        ("phase", "00001111", {"cues": ["phase", "x"]}, False),
        ("day", "01101001", {}, False),
        ("Teil", "aabbccdd", {}, True),
        ("Teil", "aaaabbbb", {"cues": "x"}, True),
        ("site", "abcdabcd", {}, False),
        ("subject", "aabbccdd", {}, False),
    ],
)
def test_unused_column_is_phase_candidate(name, cells, options, is_candidate):
    data = {name: list(cells), "x": [0, 1] * 4, "reward": [0, 1, 1, 1] * 2}
    assert read_source(data, **options).phase_candidates == (name,) * is_candidate


def test_command_line_options_become_keywords(read_content):
    add_column_options(parser := argparse.ArgumentParser())
    argv = "--variable d=B,C --skip-rows 4-5,6 --rewarded won --unrewarded lost --totals keep"
    options = get_column_options(parser.parse_args(argv.split()))
    table = read_content("B,C,won,lost\n1,0,1,2\n0,1,3,4\n" + "1,1,1,1\n" * 3, **options).table
    assert (table.variables, table.presented.tolist()) == ({"d": ("B", "C")}, [7, 3])


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        (
            "g,reward\nhigh,not sure\na,fed\nb,unfed\n",
            {"split": "g", "present": {"reward": "fed"}},
            "column 'reward'",
        ),
        ("g,presented,rewarded\na,<5,<5\nb,9,3\nc,8,2\n", {"split": "g"}, "row 2, column"),
        ("id,k,x,reward\n1,u,0,1\n2,u,1,0\n3,u,1,1\n\nx,reward\n0,1\n", {}, "row 6.*--skip-rows"),
        (
            "x,reward,Anzahl\n" + "".join(f"{n % 2},{n // 2 % 2},{7 * n + 3}\n" for n in range(8)),
            {},
            "--count",
        ),
        ("x,reward,patient number\n0,0,12\n0,1,7\n1,0,3\n1,1,30\n", {}, "--count"),
        ("Teil,x,reward\npre,0,1\npre,1,0\npost,1,1\n", {}, "--phase 'Teil'"),
        ("block,x,reward\n1,0,1\n2,1,0\n1,1,1\n", {}, "--phase 'block'"),
    ],
)
def test_ambiguous_row_or_column_is_refused(read_content, content, options, expected):
    with pytest.raises(InputError, match=expected):
        read_content(content, **options)


def test_multiline_prose_with_commas_is_one_cell(read_content):
    content = 'text,x,reward\n"Welcome.\nLook, listen, then press",,\na,0,1\na,1,0\n'
    assert read_content(content).table == Table.of(1, [1, 0], ["x"])


def test_one_word_labels_of_three_binary_columns_are_skipped(read_content):
    rows = "No,Yes,No\nYes,No,Yes\n"
    assert read_content("a,b,reward\nTone,Light,Food\n" + rows).table.presented.sum() == 2
    with pytest.raises(InputError, match="row 2"):
        read_content("a,b,reward\nJa,Nein,Ja\n" + rows)


def test_unnamed_column_is_referred_to_by_number(read_content):
    content = '"","won","lost"\n"Male",12,15\n"Female",5,13\n'
    options = {"rewarded": "won", "unrewarded": "lost"}
    table = read_content(content, split="column 1", **options).table
    assert table == Table.of([18, 27], [5, 12], ["column 1=Male"])


@pytest.mark.parametrize(
    "content",
    [
        "x,presented,rewarded\n0,300,33.3\n1,700,71.4\n",
        "x,presented,rewarded\n0,30,33.3\n1,70,71.4\n",
        "x,unrewarded,rewarded\n0,0.67,0.33\n1,0.29,0.71\n",
        "x,unrewarded,rewarded\n0,66.7,33.3\n1,28.6,71.4\n",
    ],
)
def test_rates_are_not_read_as_counts(read_content, content):
    with pytest.raises(InputError, match="row 2, column 'rewarded'"):
        read_content(content)


def test_continuity_corrected_counts_are_read(read_content):
    table = read_content("x,presented,rewarded\n0,31,10.5\n1,41,20.5\n").table
    assert table.rewarded.tolist() == [10.5, 20.5]


def test_normalized_weights_are_recognized_under_any_name():
    data = {"x": [0, 1, 1] * 2, "reward": [0, 1, 1, 1, 0, 1]}
    weights = [0.52, 1.48, 0.75, 1.25, 0.75, 1.25]
    with pytest.raises(InputError, match="--count 'poids'"):
        read_source(data | {"poids": weights})
    result = read_source(data | {"rt": [0.98 * weight for weight in weights]})
    assert result.table.presented.tolist() == [2, 4]


def test_category_without_trials_is_neither_cue_nor_baseline(read_content):
    content = "g,presented,rewarded\na,0,0\nb,9,3\nc,0,0\nd,8,5\n"
    assert read_content(content, split="g").table == Table.of([9, 8], [3, 5], ["g=d"])


@pytest.mark.parametrize(("phases", "note_count"), [("aabb", 0), ("abba", 1), ("abab", 2)])
def test_pooled_runs_of_a_phase_are_reported(phases, note_count):
    data = {"phase": list(phases), "x": [0, 1, 1, 0], "reward": [0, 1, 0, 1]}
    assert len(read_source(data, phase="phase").notes) == note_count


def test_binary_count_of_unrewarded_trials_is_not_taken_for_a_cue(read_content):
    content = "x,lost,rewarded,presented\n0,1,4,5\n1,0,7,7\n"
    with pytest.raises(InputError, match="--ignore 'lost'"):
        read_content(content)
    assert read_content(content, ignore="lost").table == Table.of([5, 7], [4, 7], ["x"])
