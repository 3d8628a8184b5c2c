"""Limits, expectations, yardsticks, and the outputs for CI and monitoring."""

import importlib.util
import json
import os
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from test_formats import markdown, point, saved
from test_replay import iolog

from support import (
    DONE,
    FAILED,
    REFUSED,
    fio_command,
    flags,
    job_file,
    missing,
    need,
    pmbench,
    refused,
    run,
    run_command,
    strace,
    tool,
)

CHECK_FAILED = 3
NULL = dict(ioengine="null", size="4m")
GIB = 1 << 30
NAME = 'a<b>&"c\\d'


def report(status, *words):
    return pmbench("report", *words, status=status)


def junit(path):
    """Each case's name and outcome, as an independent reader sees them."""
    if not importlib.util.find_spec("junitparser"):
        missing("junitparser")
    reader = importlib.import_module("junitparser")
    cases = [case for suite in reader.JUnitXml.fromfile(path) for case in suite]
    root = ElementTree.parse(path).getroot()
    assert int(root.get("tests")) == len(cases)
    return [(case.name, "".join(type(each).__name__ for each in case.result)) for case in cases]


def metrics(path):
    need("promtool")
    text = Path(path).read_text()
    done = subprocess.run(["promtool", "check", "metrics"], input=text, text=True)
    assert done.returncode == 0
    return text


@pytest.mark.parametrize(
    "limit, status",
    [
        ("min.iops=1000", DONE),
        ("min.iops=1001", CHECK_FAILED),
        ("min.iops=1k", DONE),
        ("max.iops=999", CHECK_FAILED),
        ("min.bw=4000KiB/s", DONE),
        ("min.bw=4MiB/s", CHECK_FAILED),
        ("min.bw=4MB/s", DONE),
        ("min.read.iops=1000", DONE),
        ("min.write.iops=1", CHECK_FAILED),
        ("max.mean=1s", DONE),
        ("min.max=1s", CHECK_FAILED),
        ("expect.engine=mmap", DONE),
        ("expect.dax=1", CHECK_FAILED),
    ],
)
def test_a_limit_on_a_stored_result(limit, status):
    report(status, saved(point("a", [1000])), f"--{limit}")


def test_a_failed_limit_shows_both_figures():
    outcome = report(CHECK_FAILED, saved(point("a", [1000])), "--min.iops=2500")
    assert re.search(r"1\.00 k.*2\.50 k|2\.50 k.*1\.00 k", outcome.stdout + outcome.stderr)


def test_a_result_keeps_its_checks_and_a_flag_replaces_them():
    job = job_file("[a] ioengine=null size=4m max.iops=1")
    outcome = run(job, status=CHECK_FAILED)
    assert [check["outcome"] for check in outcome.json["pmbench"]["checks"]] == ["failed"]
    Path("r.json").write_text(outcome.stdout)
    report(CHECK_FAILED, "r.json")
    report(DONE, "r.json", "--max.iops=any")
    run(job, "--max.iops=1000G")


@pytest.mark.parametrize(
    "options",
    [
        dict(NULL, timing="off"),
        dict(NULL, size="40k"),
        dict(NULL, ioengine="fsdax", optional=1),
    ],
)
def test_a_check_that_could_not_be_made_never_passes(options):
    lines = " ".join(f"{key}={value}" for key, value in options.items())
    job = job_file(f"[a] {lines} [b] stonewall ioengine=null size=40m")
    pmbench("run", job, "--max.p99=1s", "--output=r.xml", status=CHECK_FAILED)
    assert [outcome for name, outcome in junit("r.xml") if name == "max.p99"].count("Error") == 1


def test_a_false_expectation_stops_the_run_before_any_io():
    words = ["--filename=f", "--size=1m", "--expect.dax=1"]
    pmbench("run", *words, "--output=r.xml", status=CHECK_FAILED).says("nothing was run")
    pmbench("run", *words, "--dry-run", status=CHECK_FAILED)
    assert os.listdir() == ["r.xml"] and junit("r.xml") == [("expect.dax", "Failure")]


def test_a_warning_that_could_not_be_raised_does_not_pass():
    run(**NULL, fail_on="noisy", status=CHECK_FAILED).says("ran once")
    run(**NULL, fail_on="below-normal", status=CHECK_FAILED).says("no normal range")


def test_a_limit_on_one_direction_is_not_dropped_for_a_whole_result():
    paths = saved(point("a", [9]), rw="write", path="w.json"), saved(point("a", [9]))
    report(CHECK_FAILED, *paths, "--min.write.iops=1")


def test_a_sections_own_limit_on_a_direction_that_it_lacks_is_not_dropped():
    sections = "[global] ioengine=null size=8k min.write.iops=1 [a] rw=write [b] rw=read"
    run(job_file(sections))
    run(job_file(f"{sections} min.write.iops=2"), status=CHECK_FAILED).says("does any writes")


@pytest.mark.parametrize(
    "check", ["--max.p99=1s", "--min.iops=1", "--fail_on=noisy", "--emulate=1"]
)
@pytest.mark.parametrize("more", [[], ["--sweep.mode=all", "--emulate=1"]])
def test_a_check_does_not_change_the_shipped_job_that_runs(check, more):
    def names(*words):
        return set(re.findall(r"^  (\w\S*).*: \d", pmbench("run", *words).stdout, re.M))

    words = "--directory=.", "--dry-run", *more
    assert names(*words, check) >= names(*words) > set()


def slow_syncs(*lines, status=DONE, **limits):
    """Replays thirty commits, of which each sync takes 5 ms."""
    command = run_command(flags(limits), dict(read_iolog=iolog(*lines * 30)))
    slow = ["-etrace=fdatasync", "-einject=fdatasync:delay_exit=5000"]
    return strace(command, arguments=slow).expect(status)


@pytest.mark.parametrize("between", [[], ["a read 0 1"]])
def test_no_limit_on_a_replay_passes_by_leaving_the_syncs_out(between):
    lines = "a write 0 512", *between, "a datasync"
    for metric in ("write", "commit", "sync"):
        outcome = slow_syncs(*lines, status=CHECK_FAILED, **{f"max.{metric}.p50": "4ms"})
        (check,) = outcome.json["pmbench"]["checks"]
        assert (check["outcome"] == "failed") == (metric != "write" or not between)
    result = slow_syncs(*lines, **{"max.commit.p50": "1s", "min.sync.mean": "5ms"})
    Path("r.json").write_text(result.stdout)
    report(DONE, "r.json", "--output=r.prom")
    figures = dict(re.findall(r"^pmbench_(commit|trace)\w+\{.*\} (.*)", metrics("r.prom"), re.M))
    assert 0.005 <= float(figures["commit"]) < float(figures["trace"]) < 60


def test_syncs_and_commits_that_were_not_timed_do_not_pass():
    for key in ("max.sync.mean", "max.commit.mean"):
        run(**NULL, rw="write", **{key: "1s"}, status=CHECK_FAILED).says("was timed")
    refused(**NULL, **{"min.sync.iops": 1}).says("no metric")


def test_fios_write_latency_without_its_syncs_is_not_judged():
    job = dict(filename="f", size="8m", rw="write", fdatasync=64)
    Path("fio.json").write_text(tool(*fio_command(job)))
    report(CHECK_FAILED, "fio.json", "--max.p50=10s").says("leaves out the syncs")


def test_xml_has_no_noncharacters():
    pmbench("run", *flags(NULL), "--name=a\ufffe", "--output=r.xml")
    assert junit("r.xml") == [("ran", "")]


def test_fail_on():
    job = dict(filename="f", size="1m", ioengine="fsdax", emulate=1)
    run(**job, fail_on="remote-node")
    run(**job, fail_on="remote-node,emulated", status=CHECK_FAILED).says("emulated")
    run(**job, fail_on="all", status=CHECK_FAILED)


@pytest.mark.parametrize(
    "flag, cause",
    [
        ("min.ipos=5", "iops"),
        ("max.p99=10", "unit"),
        ("min.bw=10", "unit"),
        ("min.bw=10Gb/s", "bit"),
        ("max.p101=1us", "p101"),
        ("min.iops=5us", "iops"),
        ("expect.daxx=1", "dax"),
        ("expect.dax=maybe", "maybe"),
        ("fail_on=emulatd", "emulated"),
    ],
)
def test_a_bad_check_is_refused(flag, cause):
    refused(f"--{flag}", **NULL).says(cause, "remedy")
    report(REFUSED, saved(point("a", [1000])), f"--{flag}").says(cause)


def test_names_stay_text_in_xml_and_in_labels():
    words = ["--sweep.bs=4k,8k", "--min.iops=1", "--output=r.xml", "--output=r.prom"]
    pmbench("run", *flags(NULL), f"--name={NAME}", *words)
    assert [outcome for name, outcome in junit("r.xml") if name == "min.iops"] == ["", ""]
    assert all(
        NAME in case.get("classname")
        for case in ElementTree.parse("r.xml").iter("testcase")
        if case.get("name") == "min.iops"
    )
    assert 'section="a<b>&\\"c\\\\d"' in metrics("r.prom")


def test_prometheus_has_the_figures_in_base_units():
    report(DONE, saved(point("a", [1000]), point("a", [3000])), "--output=r.prom")
    found = re.findall(r"^pmbench_bandwidth_bytes_per_second\{.*\} (.*)", metrics("r.prom"), re.M)
    assert list(map(float, found)) == [4096 * 1000, 4096 * 3000]


def test_junit_carries_bad_sectors():
    job = dict(filename="f", size="64k", rw="write", verify="xxhash")
    run(**job)
    pmbench("verify", *flags(job), "--output=v.xml")
    assert {outcome for _, outcome in junit("v.xml")} == {""}
    with open("f", "r+b") as stream:
        stream.seek(5000)
        stream.write(b"damage")
    outcome = pmbench("verify", *flags(job), "--output=v.xml", "--output=v.prom", status=FAILED)
    assert "offset 4096: corrupt" in outcome.stdout and "Sectors:" in outcome.stdout
    assert [name for name, outcome in junit("v.xml") if outcome] == ["corrupt"]
    assert "pmbench_check_passed" in metrics("v.prom")
    pmbench("run", *flags(dict(job, rw="read")), "--output=r.xml", status=FAILED)
    assert "Failure" in dict(junit("r.xml")).values()


def on_medium(gib, threads=24, **facts):
    """A sequential read at this many GiB/s, as if the medium were real."""
    facts = dict(engine="devdax", emulated=False, page_cache=False, **facts)
    facts["medium_type"] = "optane" if "socket_modules" in facts else "cxl-volatile"
    rate = gib * GIB / 4096
    return saved(point("a", [rate], dict(numjobs=str(threads)), dict(rw="read"), **facts))


@pytest.mark.parametrize(
    "gib, facts, words",
    [
        (35, dict(socket_modules=6, interleave_ways=6), "in line with .* PerMA-Bench"),
        (7.9, dict(socket_modules=6, interleave_ways=1), "normal for 1 module; this socket has 6"),
        (5, dict(socket_modules=6, interleave_ways=6), "is under .* not normal"),
        (9, dict(firmware_read_bw_bytes=20 * GIB), "is under .* firmware.* not normal"),
        (20, dict(link_bw_bytes=32 * 10**9), r"67% of .* CXL link"),
    ],
)
def test_a_figure_is_set_beside_its_yardstick(gib, facts, words):
    assert re.search(words, markdown(on_medium(gib, **facts)))


def test_no_failure_for_too_few_threads_and_no_yardstick_for_an_emulated_medium():
    facts = dict(socket_modules=6, interleave_ways=6)
    assert "only a lower bound" in markdown(on_medium(2, threads=1, **facts))
    result = json.loads(Path(on_medium(5, **facts)).read_text())
    result["jobs"][0]["pmbench"]["emulated"] = True
    Path("r.json").write_text(json.dumps(result))
    assert "PerMA" not in markdown("r.json")


def test_the_yardsticks_warnings_can_fail_a_check():
    six = dict(socket_modules=6, interleave_ways=6)
    report(CHECK_FAILED, on_medium(5, **six), "--fail_on=below-normal")
    report(DONE, on_medium(35, **six), "--fail_on=below-normal")
    report(CHECK_FAILED, on_medium(40, link_bw_bytes=32 * 10**9), "--fail_on=above-ceiling")


def test_a_run_of_fios_that_failed_does_not_pass_a_comparison():
    result = json.loads(tool(*fio_command(NULL)))
    Path("old.json").write_text(json.dumps(result))
    result["jobs"][0]["error"] = 27
    Path("new.json").write_text(json.dumps(result))
    pmbench("compare", "old.json", "old.json", status=CHECK_FAILED)
    pmbench("compare", "old.json", "new.json", status=FAILED).says("cannot pass")


def test_a_limit_passes_on_the_engines_of_a_directory_that_are_named():
    words = "run", "--directory=.", "--min.iops=1", "--runtime=10ms", "--ramp_time=0", "--repeat=1"
    pmbench(*words, "--section=psync", "--section=btt", status=CHECK_FAILED).says("--section")
    pmbench(*words, "--section=psync")


def test_a_limit_on_a_directory_judges_the_engines_that_ran():
    words = "run", "--directory=.", "--runtime=10ms", "--ramp_time=0", "--repeat=1"
    pmbench(*words, "--min.iops=1", "--output=r.json", "--output=r.xml")
    assert ("ran", "Skipped") in junit("r.xml") and ("min.iops", "") in junit("r.xml")
    report(DONE, "r.json", "--min.bw=1KiB/s")
    report(CHECK_FAILED, "r.json", "--max.iops=1")


def test_a_rate_that_was_not_held_is_a_warning():
    job = dict(filename="f", size="160k")
    slow = ["-etrace=pread64", "-einject=pread64:delay_exit=2000"]
    outcome = strace(run_command([], dict(job, rate_iops=5000)), arguments=slow).expect(DONE)
    assert "rate-missed" in outcome.warnings
    Path("r.json").write_text(outcome.stdout)
    failed = report(CHECK_FAILED, "r.json", "--fail_on=rate-missed")
    held = int(re.search(r"only (\d+)%", failed.stderr)[1])
    assert held == pytest.approx(outcome.job["read"]["iops"] / 5000 * 100, abs=1)
    run(**job, rate_iops=5, number_ios=3, fail_on="rate-missed")


@pytest.mark.parametrize("redirected", [False, True])
def test_the_series_of_two_files_do_not_collide(redirected):
    """The textfile collector drops a sample whose name and labels another file has."""
    series = []
    for name, limit, status in (("a.prom", 1, DONE), ("b.prom", "1000G", CHECK_FAILED)):
        how = "--output-format=prometheus" if redirected else f"--output={name}"
        outcome = pmbench("run", *flags(NULL), f"--min.iops={limit}", how, status=status)
        if redirected:
            Path(name).write_text(outcome.stdout)
        series += re.findall(r"^(pmbench_.*\}) \S+$", metrics(name), re.M)
    assert len(series) == len(set(series)) > 10
