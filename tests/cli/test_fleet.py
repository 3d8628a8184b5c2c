"""`compare` with many results, and with two that have no repeats."""

import json
import random
import re
from pathlib import Path

import pytest
from test_checks import junit, metrics
from test_formats import point, records, saved

from support import CHECK_FAILED, DONE, REFUSED, pmbench


def fleet(rates, history=False, slow_kernel=None):
    """One result for each rate, on hosts that are called after their place."""
    model, paths = Path(saved(point("a", [1000]))).read_text(), []
    for place, rate in enumerate(rates):
        result = json.loads(model)
        job, host = result["jobs"][0], result["pmbench"]["host"]
        job["read"].update(total_ios=round(rate), io_bytes=4096 * round(rate))
        job["pmbench"]["repeats"][0].update(read_ios=round(rate), read_bytes=4096 * round(rate))
        host["name"] = "one" if history else f"host{place}"
        host["kernel"] = "4.18.0" if place == slow_kernel else host["kernel"]
        result["timestamp_ms"] += place * 86400 * 1000
        paths.append(f"{place}.json")
        Path(paths[-1]).write_text(json.dumps(result))
    return paths


def alike(count, seed):
    dice = random.Random(seed)
    return [dice.gauss(100000, 3000) for _ in range(count)]


@pytest.mark.parametrize("seed", range(10))
def test_twenty_alike_raise_no_alarm_and_one_that_is_slow_is_named(seed):
    rates = alike(20, seed)
    pmbench("compare", *fleet(rates))
    rates[seed] *= 0.7
    paths = fleet(rates, slow_kernel=seed)
    outcome = pmbench("compare", *paths, "--output=-", "--output=f.xml", status=CHECK_FAILED)
    assert re.search(r"host\d+", outcome.stdout)[0] == f"host{seed}"
    assert "4.18.0" in outcome.stdout
    assert [state for _, state in junit("f.xml")] == ["Failure"] + [""] * 19


@pytest.mark.parametrize("count", [3, 5])
def test_a_slow_one_among_a_few(count):
    rates = alike(count, count)
    pmbench("compare", *fleet(rates))
    pmbench("compare", *fleet([70000, *rates[1:]]), status=CHECK_FAILED).says("host0")


def test_a_thousand_results():
    pmbench("compare", *fleet(alike(1000, 0)), "--output=f.html", "--output=f.prom")
    assert "host999" in Path("f.html").read_text() and "host999" in metrics("f.prom")


def test_the_history_of_one_host_is_drawn_by_date():
    paths = fleet([*alike(9, 0), 50000], history=True)
    pmbench("compare", *paths, "--output=f.html", status=CHECK_FAILED)
    assert "<svg" in Path("f.html").read_text()
    assert len({record["date"] for record in records(*paths)}) == 10


def declines(rates, status):
    paths = fleet(rates, history=True)
    random.Random(0).shuffle(paths)
    return pmbench("compare", *paths, "--output-format=json", status=status).json["declines"]


@pytest.mark.parametrize("seed", range(5))
def test_one_hosts_history_shows_a_slow_decline_and_a_step(seed):
    nights = alike(10, seed)
    assert not declines(nights, DONE)
    (slow,) = declines([rate * 0.96**night for night, rate in enumerate(nights)], CHECK_FAILED)
    assert slow["verdict"] == "regression" and -0.36 < slow["change"] < -0.17
    (step,) = declines([*nights[:6], *(0.8 * rate for rate in nights[6:])], CHECK_FAILED)
    assert (step["verdict"], step["step"]) == ("regression", "6.json")
    assert not declines([rate * 1.02**night for night, rate in enumerate(nights)], DONE)


def test_a_steady_history_shows_a_step_that_two_results_cannot():
    rates = [100000, 100500, 99500, 100200, 99800, 89000]
    (step,) = declines(rates, CHECK_FAILED)
    assert (step["verdict"], step["step"]) == ("regression", "5.json")


def test_a_loss_after_a_gain_is_found_and_a_dip_that_is_over_is_not():
    (step,) = declines([100000] * 4 + [120000] * 5 + [100000], CHECK_FAILED)
    assert (step["verdict"], step["step"]) == ("regression", "9.json")
    assert step["change"] == pytest.approx(-1 / 6, abs=0.001)
    assert not declines([100000] * 3 + [82000] * 4 + [100000] * 3, (DONE, CHECK_FAILED))


def test_a_loss_within_the_drift_of_a_history_does_not_pass():
    (loss,) = declines([100000, 112000, 90000, 108000, 93000, 85000], CHECK_FAILED)
    assert loss["verdict"] == "unjudged"


def test_csv_names_the_host_and_its_kernel():
    first, _ = records(*fleet([1000, 1000], slow_kernel=0))
    assert (first["host"], first["kernel"]) == ("host0", "4.18.0")


def test_a_collapse_is_a_regression_even_without_repeats():
    outcome = pmbench("compare", *fleet([100000, 1000]), "--output=-", "--output=c.xml", status=3)
    assert "FAR BEYOND ANY NOISE" in outcome.stdout and "Failure" in dict(junit("c.xml")).values()


def test_two_single_runs_never_pass():
    for rate in (55000, 100000, 300000):
        paths = fleet([100000, rate])
        pmbench("compare", *paths, "--output=c.xml", status=CHECK_FAILED).says("--repeat=5")
        assert junit("c.xml") == [("has not regressed", "Error")]


def warn(path, warning):
    result = json.loads(Path(path).read_text())
    result["jobs"][0]["pmbench"]["warnings"] = [dict(id=warning, message="so", remedy="thus")]
    Path(path).write_text(json.dumps(result))


@pytest.mark.parametrize("warning", ["cpu-busy", "paused"])
@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize("rate", [400, 1000])
def test_a_disturbed_run_is_neither_a_regression_nor_a_pass(warning, side, rate):
    paths = [saved(point("a", [r] * 5), path=f"{i}.json") for i, r in enumerate((1000, rate))]
    warn(paths[side], warning)
    outcome = pmbench("compare", *paths, "--output=-", "--output=c.xml", status=CHECK_FAILED)
    assert re.search(f"could not be judged: .*{warning}", " ".join(outcome.stdout.split()))
    assert junit("c.xml") == [("has not regressed", "Error")]


@pytest.mark.parametrize("busy, errors", [(1, 1), (2, 2), (3, 5)])
def test_a_busy_server_is_not_an_odd_one(busy, errors):
    paths = fleet([40000] * busy + alike(5 - busy, 0))
    for path in paths[:busy]:
        warn(path, "cpu-busy")
    outputs = "--output=-", "--output=f.xml", "--output=f.html"
    outcome = pmbench("compare", *paths, *outputs, status=CHECK_FAILED)
    assert [state for _, state in junit("f.xml")] == ["Error"] * errors + [""] * (5 - errors)
    for text in (outcome.stdout, Path("f.html").read_text()):
        assert "could not be judged" in text and "cpu-busy" in text and "OUTLIER" not in text


def test_a_point_that_a_result_lacks_does_not_pass():
    a, b = point("a", [1000] * 3), point("b", [1000] * 3)
    both, one = saved(a, b, path="both.json"), "one.json"
    result = json.loads(Path(both).read_text())
    Path(one).write_text(json.dumps({**result, "jobs": result["jobs"][:1]}))
    pmbench("compare", one, both)
    pmbench("compare", both, one, status=CHECK_FAILED).says("b, read")
    pmbench("compare", both, both, one, status=CHECK_FAILED).says("one.json.*no whole result")


def test_a_tail_that_only_one_run_timed_does_not_pass():
    timed = saved(point("a", [1000] * 3), path="timed.json")
    untimed = saved(point("a", [1000] * 3), timing="off")
    pmbench("compare", untimed, untimed)
    pmbench("compare", timed, untimed, status=CHECK_FAILED).says("same timing")
    pmbench("compare", timed, timed, timed, untimed, status=CHECK_FAILED).says("same timing")


@pytest.mark.parametrize(
    "runtime_ms, loss, regressions", [(1000, 0.6, 1), (500, 0.6, 0), (500, 0.93, 1), (5, 0.99, 0)]
)
def test_a_shorter_run_must_lose_more(runtime_ms, loss, regressions):
    paths = fleet([100000, 100000 * (1 - loss)])
    for path in map(Path, paths):
        path.write_text(path.read_text().replace(": 1000000000", f": {int(runtime_ms * 1e6)}"))
    outcome = pmbench("compare", *paths, "--output-format=json", status=CHECK_FAILED)
    assert outcome.json["regressions"] == regressions


def test_results_with_nothing_in_common():
    paths = [saved(point(name, [1000]), path=f"{name}.json") for name in "abc"]
    pmbench("compare", *paths, status=REFUSED).says("no point")
