"""Repeats, and reading results back: pmbench's own, its journal, and fio's."""

import csv
import json
import os
import random
import re
import statistics
import subprocess
import time
from pathlib import Path

import pytest

from support import (
    CHECK_FAILED,
    DONE,
    PMBENCH,
    REFUSED,
    ROOT,
    execute,
    fio_command,
    job_file,
    pmbench,
    run,
    tool,
    trace,
)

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
        job["pmbench"]["warnings"] = []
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


def test_a_journal_lists_each_skip_once():
    names = ",".join(f"missing{number}/f" for number in range(1000))
    text = f"[a] optional=1 rw=read sweep.filename={names} [b] stonewall ioengine=null size=4k"
    # The journal goes when the run ends, so the run is killed in its last job.
    text += " [c] stonewall ioengine=null size=4k time_based runtime=50"
    with subprocess.Popen([PMBENCH, "run", job_file(text), "--output=r.json"]) as child:
        try:
            journal, deadline = Path("r.json.journal"), time.monotonic() + 40
            while not journal.exists() or b'"jobname"' not in journal.read_bytes()[-20000:]:
                assert child.poll() is None and time.monotonic() < deadline
                time.sleep(0.1)
        finally:
            child.kill()
    lines = [json.loads(line) for line in journal.read_text().split("\n")[:-1]]
    assert sum(len(line["pmbench"].get("skipped", [])) for line in lines) == 1000
    skipped = report(journal, "--output-format=json").json["pmbench"]["skipped"]
    assert len({skip["reason"] for skip in skipped}) == len(skipped) == 1000


def test_the_skips_that_an_older_journal_repeats_are_listed_once():
    head, *rest = (SAMPLES / "result-1.journal").read_text().splitlines(keepends=True)
    head, skips = json.loads(head), [dict(name="a", reason=r, remedy="") for r in "xyz"]
    heads = [{**head, "pmbench": {**head["pmbench"], "skipped": skips[:n]}} for n in range(4)]
    Path("j").write_text("".join([*(json.dumps(line) + "\n" for line in heads), *rest]))
    listed = report("j", "--output-format=json").json["pmbench"]["skipped"]
    assert listed == [dict(skip, checks=None, mode=None) for skip in skips]


@pytest.mark.parametrize("bad", [b"\xff", b"\xe2\x82", b"\xc0\xaf", b"\xed\xa0\x80"])
def test_every_format_is_utf_8_whatever_the_environment_and_the_file_names(bad):
    text = os.fsdecode("é".encode() + bad + b"z")
    outcome = run(env={"PMEM_LOG_FILE": text}, **NULL)
    ((key, value),) = outcome.json["pmbench"]["host"]["variables"].items()
    assert re.fullmatch("é\ufffd+z", value) and key == "PMEM_LOG_FILE"
    Path(text).write_text(outcome.stdout)
    for name in ("csv", "markdown", "html"):
        assert value in report(text, text, f"--output-format={name}").stdout
    assert "é\\x" in report(text, text).stdout


@pytest.mark.parametrize("lead", ["", "a", "aa"])
def test_a_message_that_is_cut_inside_a_character_leaves_valid_json(lead):
    path = lead + "/".join(["€" * 80] * 5)
    outcome = run(job_file(f"[a] ioengine=null size=4k [b] optional=1 filename={path}"))
    (skip,) = outcome.json["pmbench"]["skipped"]
    assert skip["reason"].rstrip("?\ufffd")[-1] in "€/", "it was long enough to be cut"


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
    wild = with_rates("wild.json", [300, 1200, 500, 1100, 400])
    unsure = compare(old, wild, "--output-format=json", status=CHECK_FAILED).json
    assert (unsure["regressions"], unsure["points"][0]["verdict"]) == (0, "unjudged")
    compare(old, with_rates("level.json", [600, 1600, 700, 1400, 1000]))
    assert "better" in compare(slow, old).stdout
    compare(old, with_rates("tail.json", [1000] * 5, p99=3000), status=REGRESSION)


def test_many_points_raise_no_false_alarm():
    rng = random.Random(1)
    rates = [lambda: rng.gauss(1000, 100)] * 5
    paths = with_rates("a.json", rates, points=200), with_rates("b.json", rates, points=200)
    assert compare(*paths, "--output-format=json", status=CHECK_FAILED).json["regressions"] == 0
    compare(*paths, "--threshold=25%")


def test_rows_that_lose_together_are_regressions():
    """Each row's loss of 14% is within the drift that five rows are allowed."""
    rng = random.Random(1)
    old = with_rates("a.json", [lambda: rng.gauss(1000, 10)] * 5, points=5)
    new = with_rates("b.json", [lambda: rng.gauss(860, 10)] * 5, points=5)
    found = compare(old, new, "--threshold=10%", "--output-format=json", status=REGRESSION).json
    assert (found["regressions"], found["together"]["verdict"]) == (5, "regression")
    compare(old, new, "--threshold=20%")


def test_single_runs_cannot_be_judged():
    outcome = compare(
        with_rates("a.json", [1000]), with_rates("b.json", [100]), status=CHECK_FAILED
    )
    assert "could not be judged: a result has no repeats" in outcome.stdout


def test_compare_lists_differences_and_unmatched_points():
    old = save("old.json", job_file("[a] sweep.bs=4k,8k"))
    new = json.loads(run(job_file("[a] sweep.bs=8k,16k timing=off"), **NULL).stdout)
    new["pmbench"]["host"]["kernel"] = "9.9"
    Path("new.json").write_text(json.dumps(new))
    outcome = compare(old, "new.json", "--output-format=json", status=CHECK_FAILED).json
    assert [point["point"] for point in outcome["points"]] == ["a bs=8k, read"]
    assert (outcome["only_old"], outcome["only_new"]) == (["a bs=4k, read"], ["a bs=16k, read"])
    assert any(
        text.startswith("kernel") and text.endswith("9.9") for text in outcome["differences"]
    )
    assert "a, timing: none -> off" in outcome["differences"]
    compare(old, save("other.json", name="other"), status=REFUSED).says("no point")


@pytest.mark.parametrize(
    "key, old, new, matches",
    [
        ("bs", "4k,8k", "4K,8192", 2),
        ("bs", "4KiB,0x2000", "4096b,8 kb", 2),
        ("bs", "4k,8k", "4000,1m", 0),
        ("bsrange", "1k-4k", "1024-4096", 1),
        ("runtime", "1,0.1s,2m", "1000ms,100msec,120", 3),
        ("runtime", "1m", "1ms", 0),
        ("thinktime", "1,2", "1us,2000ns", 2),
        ("norandommap", "0,1", "Off,yes", 2),
        ("randseed", f"{2**63},{2**63 + 1}", f"{2**63 + 1},{2**63 + 2}", 1),
        ("description", "4k,on,a", "4096,1,A", 0),
    ],
)
def test_compare_matches_values_and_not_spellings(key, old, new, matches):
    paths = [
        save(path, f"--sweep.{key}={values}", number_ios=4)
        for path, values in (("old.json", old), ("new.json", new))
    ]
    if not matches:
        compare(*paths, status=REFUSED).says("no point")
        return
    outcome = compare(*paths, "--output-format=json", status=CHECK_FAILED).json
    assert len(outcome["points"]) == matches
    assert not [text for text in outcome["differences"] if f"{key}:" in text]


def test_compare_knows_an_engine_by_its_aliases():
    job = dict(filename="f", size="16k")
    for path, names in (("old.json", "psync,mmap"), ("new.json", "pvsync,mmap")):
        Path(path).write_text(run(f"--sweep.ioengine={names}", **job).stdout)
    outcome = compare("old.json", "new.json", "--output-format=json", status=CHECK_FAILED)
    assert len(outcome.json["points"]) == 2


def test_an_overlay_does_not_split_one_size_by_its_spelling():
    text = report(save("a.json", "--sweep.bs=4k"), save("b.json", "--sweep.bs=4096")).stdout
    assert text.startswith("4 KiB sequential read\n") and " bs " not in text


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
    text = compare(sample, sample, status=CHECK_FAILED).stdout
    assert re.search("2 of 2 points could not be judged: .*shared-runtime", " ".join(text.split()))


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
    outcome = compare("fio.json", "fio.json", "--output-format=json", status=CHECK_FAILED)
    points = outcome.json["points"]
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
    assert "| a | ? |" in report("fio.json", "--output-format=markdown").stdout


@pytest.mark.parametrize("widest", [0, 300, 599])
def test_the_columns_of_a_long_table_line_up(widest):
    result = json.loads(Path(with_rates("r.json", [1000], points=600)).read_text())
    result["jobs"][widest]["jobname"] = "a-much-longer-name"
    Path("r.json").write_text(json.dumps(result))
    header, *lines = report("r.json").stdout.split("\n\n")[0].splitlines()[1:]
    assert [line.split()[0] for line in lines] == [job["jobname"] for job in result["jobs"]]
    assert {line.index("no I/O") for line in lines} == {header.index("method")}


def test_wide_and_unprintable_characters_keep_the_columns_in_line():
    result = json.loads(Path(with_rates("r.json", [1000], points=3)).read_text())
    for job, name in zip(result["jobs"], ["漢字", "a\tb", "é"]):
        job["jobname"] = name
    Path("r.json").write_text(json.dumps(result))
    lines = report("r.json").stdout.splitlines()[2:5]
    assert [re.split(r"(?<= )\d", line)[0] for line in lines] == [
        "漢字    ",
        "a\\x09b  ",
        "é       ",
    ]
