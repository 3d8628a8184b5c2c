"""The command line as a user meets it: job files, flags, help, dry runs and the quickstart."""

import os
import re
from pathlib import Path

import pytest

from support import (
    KIB,
    MIB,
    REFUSED,
    ROOT,
    is_intact,
    job_file,
    make_file,
    pmbench,
    refused,
    run,
    size_pattern,
)

NULL = dict(ioengine="null", size="1m")
BRIEFLY = ["--runtime=0.1", "--ramp_time=0"]


def test_flags_override_the_file():
    outcome = run(job_file("[j] ioengine=null size=1m bs=4k"), bs="64k")
    assert outcome.job["read"]["total_ios"] == 16
    assert outcome.job["job options"]["bs"] == "64k"


def test_section_picks_one_job():
    assert run(job_file("[a] [b] [c]"), "--section=b", **NULL).job["jobname"] == "b"
    refused("job.fio", "--section=nowhere", **NULL).says("nowhere")


def test_variables_keywords_arithmetic_and_include():
    Path("common.fio").write_text("ioengine=null\nbs=$pagesize*2\n")
    Path("job.fio").write_text("[j]\ninclude common.fio\nsize=(${COUNT}*1024*1024)\n")
    read = run("job.fio", env={"COUNT": 3}).job["read"]
    assert read["io_bytes"] == 3 * MIB
    assert read["total_ios"] == 3 * MIB // (2 * os.sysconf("SC_PAGESIZE"))


def test_files_are_read_as_people_mean_them():
    Path("job.fio").write_bytes(b"\xef\xbb\xbf[j]\r\nIOEngine=null\r\nbs = 4KiB\r\nsize=1.5M\r\n")
    read = run("job.fio").job["read"]
    assert (read["io_bytes"], read["total_ios"]) == (1536 * KIB, 384)


@pytest.mark.parametrize(
    "line, patterns",
    [
        ("blocksze=4k", ["blocksze", "blocksize"]),
        ("rw=randwrit", ["randwrite"]),
        ("ioengine=fsdx", ["fsdax"]),
        ("bs=4x", ["4x"]),
        ("bs=0", ["bs"]),
        ("rwmixread=101", ["100"]),
        ("size=${NEVER_SET}", ["NEVER_SET"]),
        ("filename=a:...:z", [r"\.\.\."]),
        ("zonemode=zbd", ["zonemode"]),
    ],
)
def test_an_error_gives_file_line_and_cause(line, patterns):
    refused(job_file(f"[j] size=1m {line}")).says(r"job\.fio\D+3\b", *patterns)
    assert os.listdir() == ["job.fio"]


def test_a_missing_job_file():
    refused("absent.fio").says(r"absent\.fio")


@pytest.mark.parametrize("option, value", [("iodepth", 256), ("time_based", 1)])
def test_a_pointless_option_runs_with_a_note(option, value):
    outcome = run(filename="f", size="64k", **{option: value}).says(option)
    assert outcome.job["read"]["total_ios"] == 16


def test_an_optional_job_is_skipped_with_its_reason():
    outcome = run(job_file("[can] ioengine=null [cannot] ioengine=fsdax optional=1"), size="1m")
    (skipped,) = outcome.json["pmbench"]["skipped"]
    assert (outcome.job["jobname"], skipped["name"]) == ("can", "cannot")
    assert "dax" in skipped["reason"].lower()


def test_a_run_in_which_nothing_ran_is_refused():
    refused(ioengine="fsdax", optional=1, size="1m").says("DAX")


def test_a_dry_run_shows_the_plan_and_touches_nothing():
    before = make_file("old", MIB)
    jobs = "[first] filename=old rw=write [second] filename=new size=3m time_based runtime=37"
    plan = pmbench("run", job_file(jobs), "--dry-run").stdout
    assert "first" in plan and "second" in plan
    assert re.search(size_pattern(3 * MIB), plan) and re.search(r"\b37\b", plan)
    assert is_intact("old", before)
    assert sorted(os.listdir()) == ["job.fio", "old"]


def test_a_dry_run_refuses_what_a_run_would():
    pmbench("run", "--dry-run", "--ioengine=fsdax", "--size=1m", status=REFUSED).says("DAX")


@pytest.mark.parametrize(
    "args, word",
    [(["help"], "run"), (["--help"], "run"), (["help", "timing"], "sampled")]
    + [(["help", "run"], "--dry-run"), (["help", "readwrite"], "randwrite")],
)
def test_help(args, word):
    assert word in pmbench(*args).stdout


@pytest.mark.parametrize(
    "args, meant",
    [(["rnu"], "run"), (["help", "numjob"], "numjobs"), (["run", "--runtme=1"], "runtime")],
)
def test_a_typo_gets_a_suggestion(args, meant):
    assert pmbench(*args, status=REFUSED).says(rf"\b{meant}\b").stdout == ""


def test_a_wide_table_moves_the_method_to_a_note():
    sweeps = "--sweep.invalidate=0,1", "--sweep.numjobs=1,2"
    job = "--name=a-long-name", "--size=64k", "--rw=write", "--fdatasync=1", "--repeat=2"
    lines = pmbench("run", *job, *sweeps, "--verbose").stdout.splitlines()
    assert not any("method" in line for line in lines if line.startswith(("job", "a")))
    assert any(re.fullmatch(r" *\d+  method: pwrite \+ fdatasync", line) for line in lines)


def test_the_table_fits_100_columns_and_pipes_get_no_terminal_codes():
    outcome = pmbench("run", "--name=mine", "--filename=f", "--size=64k", "--rw=randrw")
    for word in ("mine", "iops", "p50", "p99", "p99.9", "cpu", "pwrite"):
        assert word in outcome.stdout.lower()
    assert max(map(len, outcome.stdout.splitlines())) <= 100
    assert "\x1b" not in outcome.stdout + outcome.stderr


def test_the_quickstart_compares_engines_and_leaves_nothing(disk):
    def in_memory():
        # Other tests, and MPI, use this directory at the same time.
        names = os.listdir("/dev/shm")
        return {name for name in names if re.search("pmbench(?!-test-|-power-cut)", name)}

    before = in_memory()
    jobs = run(*BRIEFLY).jobs
    assert {job["pmbench"]["engine"] for job in jobs} >= {"psync", "direct", "fsdax"}
    assert all(job["read"]["total_ios"] + job["write"]["total_ios"] > 0 for job in jobs)
    assert all(job["pmbench"]["emulated"] for job in jobs if job["pmbench"]["engine"] == "fsdax")
    assert not os.listdir()
    assert in_memory() <= before


def test_the_built_in_quickstart_is_the_shipped_file():
    shipped = pmbench("run", ROOT / "configs/quickstart.ini", "--dry-run").stdout
    assert "fsdax" in shipped
    assert pmbench("run", "--dry-run").stdout == shipped


def test_a_thousands_separator_in_a_rate_is_not_taken_silently_for_a_pair():
    job = dict(ioengine="null", rw="write", size="8k")
    refused(rate_iops="10,000", **job).says("ambiguous", "10000")
    run(rate_iops="2,500", **job).says("parts reads from writes")
    assert not run(rate_iops="2000,5000", **job).stderr


@pytest.mark.parametrize("flag", ["--client=host", "--bandwidth-log", "--debug=io"])
def test_fios_own_flags_are_refused_by_name(flag):
    refused(flag, ioengine="null").says("fio's option", "not supported")
