import numpy as np
import pytest

from lots import run_lot
from seedscope.core.errors import InputError
from seedscope.files.limits import parse_claim, read_limits
from seedscope.lots.sequential import interval
from seedscope.lots.summary import share_rows, thousand_seed_weight
from seedscope.lots.verdict import Limit, Sample, Verdict, judge

PURE_98 = Limit(("good",), 98, least=True, by_weight=False)
RATES = {"good": {"good": 950, "other": 50}, "other": {"good": 30, "other": 970}}


def sample(count, suspects, *, confirmed=None, rates=None, trusted=True, grams=None):
    """With `confirmed`, the suspects are reviewed and that many of them are stones."""
    place = np.arange(count)
    called = np.where(place < suspects, "other", "good").astype(object)
    reviewed = np.select(
        [place < (confirmed or 0), (place < suspects) & (confirmed is not None)], ["stone", "good"], ""
    )
    return Sample(called, reviewed.astype(object), np.full(count, trusted), rates or {}, grams or {}, one_class="good")


@pytest.mark.parametrize(
    ("lot", "verdict"),
    [
        (sample(100, 0), Verdict.COUNT_MORE),
        (sample(400, 0), Verdict.PASS),
        (sample(400, 20), Verdict.REVIEW),
        (sample(400, 200), Verdict.REVIEW),
        (sample(400, 20, confirmed=0), Verdict.PASS),
        (sample(400, 20, confirmed=8), Verdict.COUNT_MORE),
        (sample(400, 30, confirmed=25), Verdict.FAIL),
        (sample(2500, 125, confirmed=50), Verdict.FAIL),
        (sample(400, 20, rates=RATES), Verdict.REVIEW),
        (sample(400, 80, rates=RATES), Verdict.FAIL),
        (sample(400, 80, rates=RATES, trusted=False), Verdict.REVIEW),
        (sample(400, 0, trusted=False), Verdict.REVIEW),
        (sample(0, 0), Verdict.COUNT_MORE),
    ],
)
def test_verdicts(lot, verdict):
    assert judge(lot, PURE_98).verdict is verdict


def test_a_model_that_misses_half_needs_a_larger_sample():
    blind = {"good": {"good": 1000}, "other": {"good": 500, "other": 500}}
    assert judge(sample(250, 0), PURE_98).verdict is Verdict.PASS
    assert judge(sample(250, 0, rates=blind), PURE_98).verdict is Verdict.COUNT_MORE


def test_what_a_one_class_model_rejects_may_be_what_a_limit_names():
    stones = Limit(("stone",), 1, least=False, by_weight=False)
    assert judge(sample(500, 30), stones).verdict is Verdict.REVIEW
    assert judge(sample(500, 30, confirmed=20), stones).verdict is Verdict.FAIL
    assert judge(sample(500, 30, confirmed=20), Limit(("other",), 1, False, False)).verdict is Verdict.FAIL


def test_none_allowed():
    none = Limit(("stone",), 0, least=False, by_weight=False)
    lots = (sample(500, 0), sample(2500, 0), sample(500, 9, confirmed=1))
    assert [judge(lot, none).verdict for lot in lots] == [Verdict.COUNT_MORE, Verdict.PASS, Verdict.FAIL]


def test_a_count_never_passes_a_limit_by_weight():
    limit = Limit(("good",), 98, least=True, by_weight=True)
    assert judge(sample(5000, 0), limit).verdict is Verdict.REVIEW
    assert judge(sample(2500, 0, grams={"good": 99.5, "inert": 0.5}), limit).verdict is Verdict.PASS
    assert judge(sample(2500, 0, grams={"good": 95, "inert": 5}), limit).verdict is Verdict.FAIL


@pytest.mark.parametrize(("tray", "runs"), [(200, 300), (50, 60)])
def test_a_lot_at_the_limit_passes_at_most_one_time_in_twenty(tray, runs):
    rng = np.random.default_rng(0)
    assert sum(run_lot(rng, 0.02, PURE_98, tray=tray)[0] is Verdict.PASS for _ in range(runs)) <= 0.05 * runs


def test_a_model_that_rejects_good_seed_does_not_fail_a_clean_lot():
    rng = np.random.default_rng(0)
    assert {run_lot(rng, 0, PURE_98, tray=200)[0] for _ in range(100)} == {Verdict.PASS}


def test_shares_are_corrected_for_the_models_errors():
    good, other = share_rows(sample(2000, 100, rates=RATES))
    assert (good["pct"], good["corrected_pct"], other["corrected_pct"]) == pytest.approx((95, 100, 0))
    assert 97 < good["corrected_low_pct"] < 99
    assert share_rows(sample(2000, 100))[0]["corrected_pct"] is None
    assert interval(0, 400) == pytest.approx((0, 0.00918), abs=1e-5)


def test_thousand_seed_weight():
    weight = thousand_seed_weight([0.2224, 0.2134, 0.2130, 0.2116, 0.2145, 0.2071, 0.2116, 0.2125], seeds_each=100)
    assert (round(weight["grams"], 3), round(weight["cv_pct"], 2)) == (2.133, 2.01)


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("Pure seed: 98,5 % by weight", Limit(("pure",), 98.5, True, True)),
        ("99% (by count)", Limit(("pure",), 99, True, False)),
        ("broken + spotted <= 2% by number", Limit(("broken", "spotted"), 2, False, False)),
        ("Jasmine min. 95% by count", Limit(("Jasmine",), 95, True, False)),
        ("cumin at most .5% by weight", Limit(("cumin",), 0.5, False, True)),
    ],
)
def test_claims(text, limit):
    assert parse_claim(text) == limit


@pytest.mark.parametrize("text", ["purity 98%", "broken 2% by count", "purity by count", "purity 980% by count", ""])
def test_an_unclear_claim_is_refused(text):
    with pytest.raises(InputError, match="--claim"):
        parse_claim(text)


def test_a_limits_file(tmp_path):
    text = 'largest_sample = 900\r\n[[Limit]]\r\nClass = ["a", "b"]\r\nmax_pct = 2\r\nby = "Count"\r\n'
    (path := tmp_path / "limits.toml").write_bytes(text.encode("utf-8-sig"))
    assert read_limits(path) == [Limit(("a", "b"), 2, False, False, 900)]
    for old, new, message in [("max_pct", "max", "'max' is not"), ("= 2", "= 2,5", "point"), ("by =", "#", "by = ")]:
        path.write_text(text.replace(old, new))
        with pytest.raises(InputError, match=message):
            read_limits(path)
