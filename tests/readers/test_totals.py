import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oddsproof import InputError
from oddsproof.readers import read_source

HEADER = "site,x,presented,rewarded\n"
NORTH, SOUTH = "n,0,11,3\nn,1,14,9\n", "s,0,17,4\ns,1,23,15\n"


@pytest.mark.parametrize(
    ("rows", "options", "expected_rows"),
    [
        (NORTH + SOUTH + "合計,,65,31\n", {}, (6,)),
        (",,65,31\n" + NORTH + SOUTH, {}, (2,)),
        (NORTH + SOUTH + "99,0,28,7\n99,1,37,24\n", {}, (6, 7)),
        (NORTH + SOUTH + "men,0,28,7\nwomen,1,37,24\n", {}, (6, 7)),
        (NORTH + "n,both,25,12\n" + SOUTH + "s,both,40,19\n", {}, (4, 7)),
        (NORTH + "N,,25,12\n" + SOUTH + "S,,40,19\nAlle,,65,31\n", {}, (4, 7, 8)),
        (NORTH + "n+,1,25,12\n" + SOUTH + "s+,1,40,19\n", {}, (4, 7)),
        (NORTH + "n+,1,25,12\n" + SOUTH, {}, (4,)),
        (NORTH + "n+,1,25,12\n" + SOUTH + "z,1,65,31\n", {}, (4, 7)),
        (NORTH + SOUTH + "Total,1,70,33\n", {}, (6,)),
        (NORTH + SOUTH + "z,0,28,7\nz,1,37,24\n", {"cues": "x", "ignore": ()}, (6, 7)),
    ],
)
def test_totals_are_refused_or_skipped(read_content, rows, options, expected_rows):
    options = {"ignore": "site"} | options
    with pytest.raises(InputError, match="--totals"):
        read_content(HEADER + rows, **options)
    result = read_content(HEADER + rows, totals="skip", **options)
    assert (result.table.presented.tolist(), result.table.rewarded.tolist()) == ([28, 37], [7, 24])
    assert [skipped.rows for skipped in result.skipped_rows] == [expected_rows]


def test_coincidental_sum_can_be_kept(read_content):
    content = "dose,presented,rewarded\na,10,2\nb,10,8\nc,20,10\n"
    assert read_content(content, split="dose", totals="keep").table.presented.sum() == 40


@pytest.mark.parametrize(
    "content",
    [
        "x,y,presented,rewarded\n0,0,10,3\n0,1,10,3\n1,0,20,6\n",
        ",x,y,presented,rewarded\n1,0,0,10,3\n2,0,1,10,3\n3,1,0,10,3\n4,1,1,30,9\n",
        "x,y,presented,rewarded\n0,0,10,5\n0,1,10,5\n1,0,10,5\n1,1,10,5\n",
        "id,x,y,presented,rewarded\na,0,0,10,5\nb,0,1,10,5\nc,1,0,10,5\nd,1,1,10,5\n",
    ],
)
def test_pattern_that_equals_a_sum_is_not_a_total(read_content, content):
    assert read_content(content).skipped_rows == ()


def test_totals_of_rounded_weights_are_found(read_content):
    content = "g,reward,w\na,0,10.33\na,1,20.33\nb,0,5.33\nb,1,7.33\nz,0,15.67\nz,1,27.67\n"
    assert read_content(content, count="w", split="g", totals="skip").table.cues == ("g=b",)


@settings(max_examples=30)
@given(st.integers(0, 2**32), st.sampled_from(["All", "Summe", "Итого"]), st.booleans())
def test_crosstab_margins_are_skipped_in_any_row_order(seed, label, is_shuffled):
    generator = np.random.default_rng(seed)
    site, age = (generator.choice(list(levels), 2000) for levels in ("abc", "pqrs"))
    reward = generator.choice(["no", "yes"], 2000)
    options = {"rewarded": "yes", "unrewarded": "no", "split": ["site", "age"]}
    trials = pd.DataFrame({"site": site, "age": age, "reward": reward})
    copies = [{}, {"site": label}, {"age": label}, {"site": label, "age": label}]
    with_margins = pd.concat([trials.assign(**labels) for labels in copies], ignore_index=True)
    frame = pd.crosstab([with_margins.site, with_margins.age], with_margins.reward)
    frame = frame.sample(frac=1, random_state=generator) if is_shuffled else frame
    expected = read_source(trials, split=["site", "age"]).table
    assert read_source(frame, totals="skip", **options).table == expected


@pytest.mark.parametrize(
    "totals", [["z,1,600000,240000"], ["z,0,300000,120000", "z,1,300000,120000"]]
)
def test_totals_are_found_below_many_identifiers(read_content, totals):
    rows = [f"subject {index},{index % 2},5,2" for index in range(120_000)]
    table = read_content(HEADER + "\n".join([*rows, *totals]), totals="skip").table
    assert table.presented.tolist() == [300_000, 300_000]


@pytest.mark.parametrize("last_row", ["Ensemble,1012,358", "All,1031,366", "Mittel,337,119.67"])
def test_inexact_total_or_mean_is_found(read_content, last_row):
    content = f"arm,presented,rewarded\na,504,102\nb,403,204\nc,104,53\n{last_row}\n"
    with pytest.raises(InputError, match="--totals"):
        read_content(content, split="arm")
    assert read_content(content, split="arm", totals="skip").table.presented.sum() == 1011


def test_level_that_equals_the_mean_is_not_a_total(read_content):
    content = "dose,presented,rewarded\nlow,40,10\nhigh,40,30\nmedium,40,20\n"
    assert read_content(content, split="dose").skipped_rows == ()


def test_margin_of_the_reward_is_found():
    trials = pd.DataFrame({"x": [0] * 5 + [1] * 7, "reward": [0, 1, 1] * 4})
    counts = pd.crosstab(trials.x, trials.reward, margins=True).stack().rename("count")
    with pytest.raises(InputError, match="--totals"):
        read_source(counts)
    assert read_source(counts, totals="skip").table == read_source(trials).table


def test_phase_is_a_margin_only_outside_a_design(read_content):
    header = "phase,x,presented,rewarded\n"
    margins = header + NORTH + SOUTH + "All,0,28,7\nAll,1,37,24\n"
    phases = read_content(margins, phase="phase", totals="skip").phases
    assert [phase.name for phase in phases] == ["n", "s"]
    design = header + "a,0,20,20\nb,1,20,20\nc,1,40,40\n"
    assert len(read_content(design, phase="phase").phases) == 3
