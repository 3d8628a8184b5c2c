"""Repeats, and reading results back: pmbench's own, its journal, and fio's."""

import csv
import json
import random
import statistics
from pathlib import Path

import pytest

from support import DONE, REFUSED, ROOT, execute, fio_command, job_file, pmbench, run, tool, trace

NULL = dict(ioengine="null", size="4m")
SAMPLES = ROOT / "tests/data/formats"
REGRESSION = 3


def save(path, *args, **options):
    Path(path).write_text(run(*args, **{**NULL, **options}).stdout)
    return path


def with_rates(path, iops, p99=1000, points=1):
    """A result whose repeats had these IOPS."""
    result = run(repeat=len(iops), **NULL).json
    (job,) = result["jobs"]
    result["jobs"] = []
    for point in range(points):
        job = json.loads(json.dumps({**job, "jobname": f"j{point}"}))
        job["pmbench"]["point"] = point
        for repeat, rate in zip(job["pmbench"]["repeats"], iops):
            rate = round(rate() if callable(rate) else rate)
            repeat.update(runtime_ns=10**9, read_ios=rate, read_bytes=4096 * rate, read_p99_ns=p99)
        result["jobs"].append(job)
    Path(path).write_text(json.dumps(result))
    return path


def report(*args, status=DONE):
    return pmbench("report", *args, status=status)


def compare(*args, status=DONE):
    return pmbench("compare", *args, status=status)


def test_repeats_take_turns_and_add_up():
    outcome = trace("--sweep.bs=8k,16k", filename="f", size="16k", repeat=3, number_ios=1)
    assert [len(job["pmbench"]["repeats"]) for job in outcome.jobs] == [3, 3]
    assert [job["read"]["clat_ns"]["N"] for job in outcome.jobs] == [3, 3]
    by_thread = sorted(outcome.named("pread64"), key=lambda call: int(call.thread[1:]))
    assert [call.size for call in by_thread] == [8192, 16384] * 3


def test_the_interval_is_students():
    facts = run(repeat=5, **NULL).facts
    rates = [1e9 * repeat["read_ios"] / repeat["runtime_ns"] for repeat in facts["repeats"]]
    interval = facts["intervals"]["read"]["iops"]
    assert interval["mean"] == pytest.approx(statistics.mean(rates))
    assert interval["ci95"] == pytest.approx(2.776 * statistics.stdev(rates) / 5**0.5, rel=1e-3)


@pytest.mark.parametrize("rates, noisy", [([1000, 1010, 990], False), ([1000, 1300, 700], True)])
def test_noisy(rates, noisy):
    assert (
        "noisy" in report(with_rates("r.json", rates), "--output-format=json").warnings
    ) == noisy


def test_a_result_reads_back_whole():
    path = save("r.json", "--sweep.numjobs=1,2", rw="randrw", repeat=2, description="é")
    again = report(path, "--output-format=json").json
    first = json.loads(Path(path).read_text())
    for result in (first, again):
        for job in result["jobs"]:
            for kind in ("clat_ns", "lat_ns"):
                for side in (job["read"], job["write"]):
                    side[kind]["stddev"] = round(side[kind]["stddev"], 2)
    assert again == first


def test_format_1_still_opens():
    for name in ("result-1.json", "result-1.journal"):
        jobs = report(SAMPLES / name, "--output-format=json").jobs
        assert [job["jobname"] for job in jobs] == ["sample"] * 2
        assert [job["read"]["total_ios"] + job["write"]["total_ios"] for job in jobs] == [512, 128]
        assert [len(job["pmbench"]["repeats"]) for job in jobs] == [2, 2]


def test_a_journal_may_end_in_a_torn_line():
    lines = (SAMPLES / "result-1.journal").read_text().splitlines(keepends=True)
    Path("j").write_text("".join(lines[:2]) + lines[2][:200])
    outcome = report("j", "--output-format=json")
    assert len(outcome.facts["repeats"]) == 1 and not outcome.json["pmbench"]["complete"]


@pytest.mark.parametrize("kind", ["json", "json+"])
def test_fio_results_with_notes_before_them(kind):
    command = fio_command(dict(ioengine="null", size="64m", numjobs=2, rw="randread"))
    theirs = execute([*command[:-1], f"--output-format={kind}"]).expect(0)
    Path("fio.json").write_text("note: both iodepth >= 1 and synchronous I/O\n" + theirs.stdout)
    lines = report("fio.json").stdout.splitlines()
    assert lines[0] == "4 KiB random read"
    _, threads, number, unit, *rest = lines[2].split()
    slowest = min(job["read"]["iops"] for job in theirs.jobs)
    assert threads == "2"
    assert float(number) * {"k": 1e3, "M": 1e6}[unit] == pytest.approx(2 * slowest, rel=0.01)
    assert (rest[2] == "-") == (kind == "json"), "percentiles merge only from bins"


@pytest.mark.parametrize(
    "damage, words",
    [
        (lambda text: text[: len(text) // 2], "truncated"),
        (lambda text: "", "empty"),
        (lambda text: '{"name": "package"}', "no result"),
        (lambda text: "IOPS=5k\n", "no JSON"),
        (lambda text: text + text, "more than one"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "newer"),
        (lambda text: text.replace('"io_bytes": 4', '"io_bytes": -4'), "io_bytes"),
        (lambda text: text.replace('"N": 1024', '"N": 1025'), "histogram"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(damage, words):
    Path("bad.json").write_text(damage(run(**NULL).stdout))
    report("bad.json", status=REFUSED).says("bad.json", words)


def test_a_report_never_replaces_its_input():
    report(save("r.json"), "--output=r.json", status=REFUSED).says("input")
    assert json.loads(Path("r.json").read_text())["jobs"]


def test_compare_needs_both_the_threshold_and_the_noise():
    old = with_rates("old.json", [1000, 1010, 990, 1005, 995])
    slow = with_rates("slow.json", [700, 707, 693, 704, 696])
    (point,) = compare(old, slow, "--output-format=json", status=REGRESSION).json["points"]
    change = point["throughput"]
    assert change["low"] < change["change"] == pytest.approx(-0.3, abs=0.001)
    assert change["change"] < change["high"] < 0
    compare(old, slow, "--threshold=40%")
    compare(old, with_rates("wild.json", [300, 1200, 500, 1100, 400]))
    assert "better" in compare(slow, old).stdout
    compare(old, with_rates("tail.json", [1000] * 5, p99=3000), status=REGRESSION)


def test_many_points_raise_no_false_alarm():
    rng = random.Random(1)
    rates = [lambda: rng.gauss(1000, 100)] * 5
    compare(with_rates("a.json", rates, points=200), with_rates("b.json", rates, points=200))


def test_single_runs_cannot_be_judged():
    outcome = compare(with_rates("a.json", [1000]), with_rates("b.json", [100]))
    assert "cannot judge the noise" in outcome.stdout.lower()


def test_compare_lists_differences_and_unmatched_points():
    old = save("old.json", job_file("[a] sweep.bs=4k,8k"))
    new = json.loads(run(job_file("[a] sweep.bs=8k,16k timing=off"), **NULL).stdout)
    new["pmbench"]["host"]["kernel"] = "9.9"
    Path("new.json").write_text(json.dumps(new))
    outcome = compare(old, "new.json", "--output-format=json").json
    assert [point["point"] for point in outcome["points"]] == ["a bs=8k, read"]
    assert (outcome["only_old"], outcome["only_new"]) == (["a bs=4k, read"], ["a bs=16k, read"])
    assert any(
        text.startswith("kernel") and text.endswith("9.9") for text in outcome["differences"]
    )
    assert "a, timing: none -> off" in outcome["differences"]
    compare(old, save("other.json", name="other"), status=REFUSED).says("no point")


def test_a_dead_or_unfinished_run_does_not_pass():
    old = with_rates("old.json", [1000, 1010, 990])
    compare(old, with_rates("dead.json", [0, 0, 0]), status=REGRESSION)
    Path("cut.json").write_text(
        Path(old).read_text().replace('"complete": true', '"complete": false')
    )
    compare(old, "cut.json", status=1).says("did not end")


def test_a_group_stored_with_one_runtime_is_corrected_or_flagged():
    outcome = report(SAMPLES / "result-1-group.json", "--output-format=json")
    reader = outcome.facts["threads"][0]
    for key in ("iops", "iops_mean"):
        assert outcome.job["read"][key] == pytest.approx(256e9 / reader["runtime_ns"])
    assert "shared-runtime" not in outcome.warnings
    repeats = report(SAMPLES / "result-1-group-repeats.json", "--output-format=json")
    assert "shared-runtime" in repeats.warnings
    sample = SAMPLES / "result-1-group-repeats.json"
    assert "2 of 2 points: they" in pmbench("compare", sample, sample).stdout


def through_fio(*args):
    """fio's own jobs, and the rows that pmbench makes of them."""
    tool("fio", "--output-format=json", "--output=fio.json", *args)
    rows = csv.DictReader(report("fio.json", "--output-format=csv").stdout.splitlines())
    return json.loads(Path("fio.json").read_text())["jobs"], list(rows)


@pytest.mark.parametrize(
    "text",
    [
        "[v] rw=write size=16m verify=crc32c",
        "[v] rw=randrw size=16m verify=crc32c",
        "[global] ioengine=null size=64m group_reporting [r] [w] rw=write time_based runtime=300ms",
    ],
)
def test_fios_rates_stay_as_fio_gave_them(text):
    (job,), rows = through_fio(job_file(text))
    for name, row in zip(("read", "write"), rows, strict=True):
        assert float(row["iops"]) == pytest.approx(job[name]["iops"])
        assert float(row["bandwidth_bytes_per_s"]) == pytest.approx(job[name]["bw_bytes"])
    points = compare("fio.json", "fio.json", "--output-format=json").json["points"]
    assert [point["throughput"]["old"] for point in points] == pytest.approx(
        [job["read"]["bw_bytes"], job["write"]["bw_bytes"]]
    )


@pytest.mark.parametrize(
    "text, threads",
    [
        ("[a]", ["1"]),
        ("[a] numjobs=3", ["3"]),
        ("[a] numjobs=3 group_reporting", ["3"]),
        ("[a] numjobs=3 group_reporting=1", ["3"]),
        ("[a] numjobs=2 [b] numjobs=3", ["2", "3"]),
        ("group_reporting [a] numjobs=2 [b] numjobs=3 stonewall", ["2", "3"]),
        ("group_reporting [a] [b]", [""]),
        ("group_reporting=1 numjobs=2 [a] [b]", [""]),
        ("group_reporting=1 numjobs=2 time_based runtime=300ms [a] [b]", [""]),
    ],
)
def test_fios_threads_are_counted_rightly_or_not_at_all(text, threads):
    _, rows = through_fio(job_file(f"[global] ioengine=null size=64m {text}"))
    assert [row["threads"] for row in rows] == threads


def test_an_unknown_thread_count_is_shown_as_such():
    through_fio(*"--size=1m --group_reporting --numjobs=2 --name=a --name=b".split())
    assert report("fio.json").stdout.splitlines()[2].split()[:2] == ["a", "?"]
    assert "an unknown number of threads" in report("fio.json", "--output-format=markdown").stdout


@pytest.mark.parametrize("widest", [0, 300, 599])
def test_the_columns_of_a_long_table_line_up(widest):
    result = json.loads(Path(with_rates("r.json", [1000], points=600)).read_text())
    result["jobs"][widest]["jobname"] = "a-much-longer-name"
    Path("r.json").write_text(json.dumps(result))
    header, *lines = report("r.json").stdout.split("\n\n")[0].splitlines()[1:]
    assert [line.split()[0] for line in lines] == [job["jobname"] for job in result["jobs"]]
    assert {line.index("no I/O") for line in lines} == {header.index("method")}
