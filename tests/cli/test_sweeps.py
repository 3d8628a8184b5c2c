"""Sweeps step through their values, and what has run survives a crash."""

import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support import CPUS, MIB, PMBENCH, job_file, pmbench, refused, run, tool, trace

NULL = dict(ioengine="null", size="1m", group_reporting=1)


def values(outcome, *keys):
    return [tuple(job["job options"][key] for key in keys) for job in outcome.jobs]


def test_each_point_does_what_its_values_say():
    outcome = trace("--sweep.rw=read,write", "--sweep.bs=4k,16k", filename="f", size="16k")
    assert values(outcome, "rw", "bs") == [
        (rw, bs) for rw in ("read", "write") for bs in ("4k", "16k")
    ]
    calls = sorted((call.name, call.size) for call in outcome.named("pread64", "pwrite64"))
    assert calls == [
        (name, size) for name in ("pread64", "pwrite64") for size in [4096] * 4 + [16384]
    ]


def test_a_plain_flag_replaces_a_sweep():
    path = job_file("[a] sweep.bs=1k,2k sweep.rw=read,write")
    assert values(run(path, bs="8k", **NULL), "bs", "rw") == [("8k", "read"), ("8k", "write")]


def test_the_thread_sweep_ends_at_the_cores_allowed():
    lines = tool("lscpu", "-p=CPU,CORE").splitlines()
    pairs = [line.split(",") for line in lines if not line.startswith("#")]
    cores = len({core for cpu, core in pairs if int(cpu) in CPUS})
    outcome = run("--sweep.numjobs=auto", range="split", **NULL)
    threads = [len(job["pmbench"]["threads"]) for job in outcome.jobs]
    assert threads[0] == 1 and threads[-1] == cores and threads == sorted(set(threads))
    assert all(MIB - 4096 * cores < job["read"]["io_bytes"] <= MIB for job in outcome.jobs)
    assert len(run("--sweep.numjobs=auto", under=["taskset", "-c", CPUS[0]], **NULL).jobs) == 1


def test_the_table_shows_only_what_varies():
    flags = ["--ioengine=null", "--size=1m", "--sweep.bs=1k,4k", "--sweep.loops=1"]
    lines = pmbench("run", *flags).stdout.splitlines()
    header = lines[1].split()
    assert header[:3] == ["job", "bs", "IOPS"] and "/best" in header
    assert any(" 1.00 " in line for line in lines[2:4])


def test_an_absurd_sweep_is_refused():
    hundred = ",".join(map(str, range(1, 101)))
    refused(*(f"--sweep.{key}={hundred}" for key in ("loops", "randseed", "numjobs")), **NULL).says(
        "100000 points"
    )


def test_a_stack_option_needs_a_namespace():
    refused(namespace_mode="sector", size="1m").says("--namespace=")
    assert not os.listdir()


def test_the_journal_survives_a_kill_and_the_next_run():
    journal = Path("r.json.journal")
    command = ["--ioengine=null", "--time_based", "--sweep.runtime=0.01,50", "--output=r.json"]
    with subprocess.Popen([PMBENCH, "run", *command]) as child:
        deadline = time.monotonic() + 20
        while not journal.exists() or journal.read_text().count("\n") < 3:
            assert time.monotonic() < deadline
            time.sleep(0.01)
        child.send_signal(signal.SIGKILL)
    head, job, _ = map(json.loads, journal.read_text().splitlines())
    assert head["pmbench"]["complete"] is False
    assert job["job options"]["runtime"] == "0.01" and job["read"]["total_ios"] > 0

    pmbench("run", *command, "--runtime=0.01")
    assert sorted(os.listdir()) == ["r.json", "r.json.journal"]


def block_sizes(outcome, direction="read"):
    """Each job's mean, to the nearest 512: a mix may shorten the last block of its range."""
    sides = [job[direction] for job in outcome.jobs]
    return [512 * round(side["io_bytes"] / side["total_ios"] / 512) for side in sides]


@pytest.mark.parametrize("mix", ["bssplit=8k/100", "bsrange=8k-8k"])
@pytest.mark.parametrize(
    "lines, args, sizes, loser",
    [
        ("MIX", "--bs=1k", [8192], "bs"),
        ("MIX", "--sweep.bs=1k", [1024], "MIX"),
        ("MIX", "--sweep.bs=1k,2k", [1024, 2048], "MIX"),
        ("MIX sweep.bs=1k,2k", "", [1024, 2048], "MIX"),
        ("", "--MIX --sweep.bs=1k,2k", [1024, 2048], "MIX"),
        ("sweep.MIX", "--bs=1k", [8192], "bs"),
        ("MIX bs=1k", "", [8192], "bs"),
        ("", "--MIX --bs=1k", [8192], "bs"),
        ("sweep.bs=1k,2k MIX", "", [8192], "sweep.bs"),
        ("sweep.bs=1k,2k", "--MIX", [8192], "sweep.bs"),
    ],
)
def test_bs_against_a_mix_of_sizes(mix, lines, args, sizes, loser):
    path = job_file("[a] " + lines.replace("MIX", mix))
    outcome = run(path, *args.replace("MIX", mix).split(), **NULL)
    assert block_sizes(outcome) == sizes
    assert values(outcome, "bs") == [(f"{size // 1024}k",) for size in sizes]
    outcome.says(f"so {loser.replace('MIX', mix.split('=')[0])} has no effect")


def test_half_a_swept_bs_replaces_half_a_mix():
    outcome = run(job_file("[a] bs=2k bssplit=8k/100"), '--sweep.bs=",1k"', rw="rw", **NULL)
    assert block_sizes(outcome) + block_sizes(outcome, "write") == [8192, 1024]
    assert values(outcome, "bs") == [("8k,1k",)]


@pytest.mark.parametrize(
    "options, listed",
    [
        ({}, "4k"),
        (dict(kb_base=1000), "4096"),
        (dict(rw="chase"), "64"),
        (dict(bssplit="512/50:8k/50"), "512-8k"),
        (dict(bsrange="1k-2k,4k-16k", rw="rw"), "1k-2k,4k-16k"),
        (dict(layout="ior", rw="read"), "256k"),
        (dict(layout="mpi-io-test", rw="read"), "16m"),
        (dict(layout="hacc", rw="read", particles=2048), "4k-24m"),
        (dict(layout="hacc", rw="read", particles=2048, bs="1m"), "4k-24m"),
    ],
)
def test_the_result_lists_the_block_size_that_ran(options, listed):
    assert values(run(**NULL, **options), "bs") == [(listed,)]


def test_hacc_says_that_it_has_no_use_for_bs():
    run(layout="hacc", particles=2048, bs="1m", **NULL).says("bs has no effect")


@pytest.mark.parametrize(
    "flag", ["sweep.bs=64k-4k", "sweep.bs=1m-4k", "sweep.numjobs=4-2", "sweep.numjobs=4/2"]
)
def test_what_may_be_a_range_is_refused(flag):
    refused(f"--{flag}", ioengine="null", size="1m").says("ambiguous", "parentheses")
    key, value = flag.split("=")
    run(f"--{key}=({value})", ioengine="null", size="1m")


@pytest.mark.parametrize("flag", ["sweep.bs=4k-64k", "sweep.bs=4k-1m", "sweep.numjobs=1-4"])
def test_a_rising_range_is_told_to_list_its_values(flag):
    refused(f"--{flag}", **NULL).says("list each")


def test_a_flag_that_ends_a_sweep_gets_a_note():
    job_file("[a] ioengine=null size=1m sweep.bs=4k,8k [b] ioengine=null size=1m")
    for flags in (["--bs=16k"], ["--blocksize=4k", "--bs=16k"]):
        pmbench("run", "job.fio", *flags).says("--bs replaces sweep.bs")
    for flags in (["--sweep.bs=16k,32k"], ["--bs=16k", "--section=b"]):
        assert "replaces" not in pmbench("run", "job.fio", *flags).stderr


@pytest.mark.parametrize("form", ["normal", "markdown", "html"])
@pytest.mark.parametrize("key, steps", [("zero_buffers", "0,1"), ("bs", "4k,8k")])
def test_a_row_that_is_alone_in_its_table_shows_its_swept_value(form, key, steps):
    job = ["--filename=new", "--rw=write", "--size=64k", "--overwrite=0"]
    text = pmbench("run", *job, f"--sweep.{key}={steps}", f"--output-format={form}").stdout
    assert len(re.findall(rf"job(?: +| \| |</th><th>){key}\b", text.replace("\\", ""))) == 2


def test_paced_rows_are_held_against_the_lowest_latency():
    result = run("--sweep.zero_buffers=0,1", rate_iops=10000, number_ios=20, **NULL).json
    for job, mean in zip(result["jobs"], (400000, 100000)):
        for latency in ("lat_ns", "clat_ns"):
            job["read"][latency]["mean"] = mean
    Path("r.json").write_text(json.dumps(result))
    lines = pmbench("report", "r.json", "--output-format=markdown").stdout.splitlines()
    header, _, *rows = [line.split(" | ") for line in lines if line.startswith("|")][:4]
    assert [row[header.index("/best")] for row in rows] == ["0.25", "1.00"]
