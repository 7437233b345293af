import json

import numpy as np
import pytest

from conftest import read_rows
from seedscope.core.errors import InputError
from seedscope.files.counts import read_counts
from seedscope.germination.curves import Curve, dish_band, treatment_band
from seedscope.germination.indices import NOT_REACHED, dish_indices, treatment_indices
from seedscope.workflows.curves import curves

WIDE = "Dish,Treatment,Day1,Day2,Day3,Total Seeds\nA,wet,2,5,1,10\nB,wet,0,4,3,10\n"
LONG = "dish,treatment,day,germinated,total\n" + "".join(
    f"{dish},wet,{day},{count},10\n"
    for dish, counts in [("A", "251"), ("B", "043")]
    for day, count in enumerate(counts, 1)
)


def curve(new, sown=10):
    return Curve("A", "t", np.arange(1.0, len(new) + 1), np.cumsum(new), sown)


def read(tmp_path, text, **options):
    (path := tmp_path / "counts.csv").write_text(text, encoding="utf-8", newline="")
    return read_counts(path, **options)


def test_indices_worked_by_hand():
    indices = dish_indices(curve([2, 5, 1]))
    expected = {"germination_pct": 80, "mgt": 15 / 8, "t50": 1.5, "t50_sown": 1.7, "synchrony": 11 / 28}
    assert {name: indices[name] for name in expected} == pytest.approx(expected)
    assert indices["t90_sown"] == NOT_REACHED


def test_a_count_that_hits_the_median_exactly_gives_that_day():
    assert dish_indices(curve([1, 2, 0, 2]))["t50"] == 2


def test_no_germination_and_one_look_give_no_times():
    none, once = dish_indices(curve([0, 0, 0])), dish_indices(curve([4]))
    assert (none["germination_pct"], none["mgt"], none["t50"], none["hill_b"]) == (0, None, NOT_REACHED, None)
    assert (once["germination_pct"], once["mgt"], once["t50"]) == (40, None, None)


def test_a_treatment_has_not_reached_what_one_of_its_dishes_has_not():
    summary = treatment_indices([dish_indices(curve([4, 4])), dish_indices(curve([1, 1]))])
    assert (summary["germination_pct"], summary["t50_sown"]) == (50, NOT_REACHED)


def test_bands():
    wilson = dish_band(curve([5]))
    assert (wilson.low[0], wilson.high[0]) == pytest.approx((23.66, 76.34), abs=0.01)
    between = treatment_band([curve([n], sown=100) for n in (40, 50, 60)])
    assert (between.low[0], between.high[0]) == pytest.approx((25.16, 74.84), abs=0.01)
    assert np.isnan(treatment_band([curve([5])]).low).all()


@pytest.mark.parametrize(
    "text",
    [
        WIDE,
        LONG,
        "\ufeff" + WIDE.replace(",", ";").replace("\n", "\r\n"),
        "Trial 7, spring\n\n" + WIDE.replace("\n", "\n,,,,,\n") + "Total,,2,9,4,20\n",
        WIDE.replace(",", "\t").replace("Day", "day ").replace("Total Seeds", "SEEDS"),
        LONG.replace(",", ";").replace(";wet;1;", ";wet;1,0;"),
        "dish,treatment,timeBef,timeAf,nSeeds\nA,wet,0,1,2\nA,wet,1,2,5\nA,wet,2,3,1\nA,wet,3,Inf,2\n"
        "B,wet,0,1,0\nB,wet,1,2,4\nB,wet,2,3,3\nB,wet,3,Inf,3\n",
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    found = [(c.dish, c.treatment, list(c.times), list(c.germinated), c.sown) for c in read(tmp_path, text).curves]
    assert found == [("A", "wet", [1, 2, 3], [2, 7, 8], 10), ("B", "wet", [1, 2, 3], [0, 4, 7], 10)]


def test_running_totals_are_never_summed_unasked(tmp_path):
    text = "dish,24h,48h,3d\nA,2,7,8\n"
    with pytest.raises(InputError, match="--cumulative"):
        read(tmp_path, text)
    table = read(tmp_path, text, cumulative=True, seeds=20)
    assert (list(table.curves[0].times), table.time_unit, table.curves[0].germinated[-1]) == ([24, 48, 72], "hours", 8)
    assert read(tmp_path, text, cumulative=False).curves[0].germinated[-1] == 17


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (WIDE.replace("2,5,1", "2,five,1"), "line 2: 'five' under 'Day2' is not a number"),
        (WIDE.replace("2,5,1", "2,-5,1"), "not a count"),
        (WIDE.replace("2,5,1", "2,15,1"), "18 germinated of 10 sown"),
        (WIDE.replace("2,5,1", '2,"1,500",1'), "decimal or thousands"),
        (WIDE.replace("A,wet", "A,wet,cold"), "more cells than headings"),
        (WIDE.replace("Day3", "Day2"), "same time"),
        (LONG.replace("A,wet,2", "A,wet.,2"), "Spell it one way"),
        (LONG.replace("A,wet,2", "A,wet,1"), "given twice"),
        (WIDE.replace("0,4,3", ",4,3"), "line 3: '' under 'Day1' could be no seeds or no count"),
        (WIDE.replace("0,4,3", "1,-,3"), "'-' under 'Day2' could be no seeds or no count"),
        (WIDE.replace("0,4,3", ",4,3").replace("2,5,1", ",5,1"), "line 2: '' under 'Day1' could be"),
        (LONG.replace("B,wet,1,0", "B,wet,1,"), "line 5: '' under 'germinated' could be"),
        ("a,b\nx,y\n", "found neither"),
        ("", "no rows"),
    ],
)
def test_bad_tables_name_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)


@pytest.mark.parametrize(
    ("text", "options", "times", "noted"),
    [
        (WIDE.replace("0,4,3", "NA,4,3"), {}, [2, 3], True),
        (WIDE.replace("0,4,3", "0,,7"), {}, [1, 3], True),
        (WIDE.replace("0,4,3", "1,6,"), {}, [1, 2], True),
        (LONG.replace("B,wet,1,0,10\n", ""), {}, [2, 3], True),
        ("dish,d1,d2,d3\nA,2,5,8\nB,1,,7\n", {"cumulative": True, "seeds": 10}, [1, 3], True),
        (WIDE.replace("0,4,3", "1,,6").replace("2,5,1", "2,,1"), {}, [1, 3], False),
    ],
    ids=["NA", "beside a 0", "ended early", "no row", "running total", "day off"],
)
def test_a_missed_count_is_no_zero_and_its_dish_is_named(tmp_path, text, options, times, noted):
    missed = read(tmp_path, text, **options).curves[1]
    assert (list(missed.times), missed.germinated[-1]) == (times, 7)
    notes = curves(tmp_path / "counts.csv", tmp_path / "out", **options)["notes"]
    assert [note.endswith("found no seed: B.") for note in notes] == [True] * noted


def test_users_text_stays_text(tmp_path, command):
    (table := tmp_path / "t.csv").write_text(WIDE.replace("wet", "=1+<script>"))
    summary = json.loads(command("seedscope", "curves", table, "--out", tmp_path / "out", "--json"))
    assert summary["treatments"][0]["germination_pct"] == 75
    assert read_rows(tmp_path / "out/indices.csv")[0]["treatment"] == "'=1+<script>"
    assert "<script>" not in (tmp_path / "out/report.html").read_text()


def column(rows, name):
    return np.array([float(row[name]) for row in rows])


def test_matches_germinationmetrics(data, tmp_path):
    folder = data / "counts/germinationmetrics"
    ours = curves(folder / "gcdata.csv", tmp_path)["dishes"]
    indices, hill = read_rows(folder / "expected_indices.csv"), read_rows(folder / "expected_hill_fit.csv")
    for mine, rows, theirs in [
        ("germination_pct", indices, "GermPercent"),
        ("mgt", indices, "MeanGermTime"),
        ("synchrony", indices, "GermSynchrony"),
        ("uncertainty", indices, "GermUncertainty"),
        *((f"hill_{name}", hill, name) for name in ("a", "b", "c", "y0")),
        ("hill_t50_sown", hill, "t50.total"),
        ("hill_uniformity", hill, "Uniformity"),
        ("hill_tmgr", hill, "TMGR"),
    ]:
        assert column(ours, mine) == pytest.approx(column(rows, theirs), rel=1e-4), mine
    # The package's Hill mean lies half a day late, and its t50 skips a day on which the count is exactly the median.
    assert column(ours, "hill_mgt") == pytest.approx(column(hill, "MGT") - 0.5, abs=0.03)
    tied = column(ours, "t50") % 1 == 0
    assert column(ours, "t50")[~tied] == pytest.approx(column(indices, "t50_Coolbear")[~tied], rel=1e-6)
    assert tied.sum() <= 4


def test_matches_germinar(data, tmp_path):
    folder = data / "counts/prosopis"
    summary = curves(folder / "prosopis.csv", tmp_path)
    expected = read_rows(folder / "expected_first10_indices.csv")
    for mine, theirs in [("germination_pct", "grp"), ("mgt", "mgt"), ("synchrony", "syn"), ("uncertainty", "unc")]:
        assert column(summary["dishes"][:10], mine) == pytest.approx(column(expected, theirs), abs=0.0051)
    treatments = {row["treatment"]: row for row in summary["treatments"]}
    for mine, theirs in [("germination_pct", "grp"), ("mgt", "mgt")]:
        for row in read_rows(folder / f"expected_{theirs}_by_treatment.csv"):
            found = treatments[f"{row['nacl']} / {row['temp']}"]
            assert (found[mine], found[f"{mine}_sd"]) == pytest.approx(
                (float(row[theirs]), float(row["std"])), abs=1e-5
            )


def test_reads_the_other_public_tables(data):
    verbascum = read_counts(data / "counts/drcte/verbascum.csv").curves
    assert [(c.sown, c.germinated[-1]) for c in verbascum[:3]] == [(25, 6), (25, 7), (25, 6)]
    assert [c.sown for c in read_counts(data / "counts/drcte/lotusOr.csv").curves] == [None] * 12
    maize = read_counts(data / "counts/maize_half_hourly.csv", cumulative=True)
    assert (maize.time_unit, maize.curves[0].germinated[-1]) == ("hours", 8)


def test_unseen_spaces_make_no_other_treatment_and_letter_case_gets_a_note(tmp_path, command):
    rows = ["dish,salt,day1,day2", "1,50 mM,3,1", "2,50\u00a0mM,4,1", "3,50  mM,2,1", "4,50 MM,5,0"]
    (table := tmp_path / "counts.csv").write_text("\n".join(rows), encoding="utf-8")
    summary = json.loads(command("seedscope", "curves", table, "--out", tmp_path / "out", "--seeds", 9, "--json"))
    assert {row["treatment"]: row["dishes"] for row in summary["treatments"]} == {"50 mM": 3, "50 MM": 1}
    assert "'50 mM' and '50 MM' differ only in letter case" in summary["notes"][0]


@pytest.mark.parametrize(("other", "notes"), [("5 mM.", 1), ("5mM", 1), ("\uff15 mM", 1), (".5 mM", 0), ("-5 mM", 0)])
def test_treatments_spelt_nearly_alike_get_a_note(tmp_path, command, other, notes):
    (table := tmp_path / "counts.csv").write_text(f"dish,salt,day1,day2\n1,5 mM,3,1\n2,{other},4,1", encoding="utf-8")
    assert (
        command("seedscope", "curves", table, "--out", tmp_path / "out", "--json", "--seeds", 9).count("kept apart")
        == notes
    )
