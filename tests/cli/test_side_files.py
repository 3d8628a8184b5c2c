"""Outputs, logs and saved traces never take the place of a file that the run has a use for."""

import json
import os
from pathlib import Path

import pytest
from test_replay import iolog

from support import KIB, REFUSED, job_file, make_file, pmbench, refused, run

LOGS = "--write_bw_log=x", "--write_iops_log=x", "--write_lat_log=x"
SAVES = "[w] ioengine=null size=8k rw=write"
# What makes a run write a file of this name.
WRITERS = {
    "x.json": "--output=x.json",
    "x_clat.2.log": "--write_lat_log=x",
    "x_bw.log": "--write_bw_log=x --per_job_logs=0",
    "t": "--write_iolog=t",
    "t.2": "--write_iolog=t",
    "t.extra": "--write_iolog=t",
}


def files():
    return {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("use", ["", "scratch=1", "mode=fsdax-cached emulate=1"])
@pytest.mark.parametrize("linked", [False, True])
def test_a_jobs_own_file_is_spared(name, use, linked):
    # It could pass for an earlier trace, which may be replaced.
    Path(name).write_text("fio version 3 iolog\n".ljust(8 * KIB))
    os.link(name, "other")
    job = job_file(f"[r] filename={'other' if linked else name} size=8k repeat=2 {use}")
    before = files()
    for dry in ([], ["--dry-run"]):
        pmbench("run", job, *WRITERS[name].split(), *dry, status=REFUSED).says("another name")
    assert files() == before


@pytest.mark.parametrize("name", ["t", "t.extra"])
@pytest.mark.parametrize("writer", ["output", "write_iolog"])
def test_a_trace_that_is_replayed_is_spared(name, writer):
    run(job_file(SAVES), "--write_iolog=t")
    option = f"write_iolog={name}" * (writer == "write_iolog")
    job = job_file(f"{SAVES} {option} [r] stonewall read_iolog=t")
    before = files()
    pmbench("run", job, *[f"--output={name}"] * (writer == "output"), status=REFUSED).says(name)
    assert files() == before


@pytest.mark.parametrize(
    "sections, flag",
    [
        (f"{SAVES} write_iolog=o.json", "--output=o.json"),
        (f"{SAVES} write_iolog=t [v] size=8k write_iolog=./t", "--repeat=1"),
        (f"{SAVES} write_iolog=t [v] size=8k write_iolog=t.2", "--repeat=2"),
        (f"{SAVES} write_iolog=x_bw.1.log", "--write_bw_log=x"),
    ],
)
def test_two_files_of_the_run_are_not_one(sections, flag):
    pmbench("run", job_file(sections), flag, status=REFUSED).says("another name")
    assert os.listdir() == ["job.fio"]


def test_what_would_fail_later_is_refused_at_once():
    refused("--dry-run", job_file(SAVES), write_iolog="absent/t").says("cannot write absent/t")
    make_file("t.2", KIB)
    refused(job_file(SAVES), write_iolog="t", repeat=2).says("t.2, which is no trace")
    assert not Path("t").exists()


def test_each_name_has_its_own_numbers():
    run(job_file(f"{SAVES} write_iolog=A numjobs=2 [v] ioengine=null size=8k write_iolog=B"))
    names = {path.name for path in files() if path.suffix != ".extra"}
    assert names == {"A", "A.2", "B", "job.fio"}


@pytest.mark.parametrize("flags", [LOGS, ["--write_iolog=t"]])
@pytest.mark.parametrize("extent", ["size=64k", "size=1m number_ios=16 runtime=60"])
def test_verify_leaves_the_runs_logs_and_traces(flags, extent):
    # With a runtime, verify also searches for how far the job got.
    job = job_file(f"[a] filename=v rw=write verify=xxhash {extent}")
    run(job, *flags)
    before = files()
    assert "16 good" in pmbench("verify", job, *flags).stdout
    assert files() == before


def test_a_trace_without_its_extra_lines_is_refused_until_the_user_agrees():
    run(job_file(SAVES), "--write_iolog=t", "--sync=dsync")
    os.remove("t.extra")
    refused(read_iolog="t").says("is missing", "remove 'with .extra'")
    Path("t").write_text(Path("t").read_text().replace("with .extra", ""))
    assert run(read_iolog="t").job["write"]["io_bytes"] == 8 * KIB


def test_a_linked_job_file_finds_its_traces():
    os.mkdir("real")
    iolog("a write 0 512", path="real/t")
    os.symlink(job_file("[a] read_iolog=t", path="real/a.fio"), "link.fio")
    assert run("link.fio").job["write"]["io_bytes"] == 512


def test_append_terse_leaves_a_file_in_the_format_of_its_ending():
    outcome = pmbench("run", job_file(SAVES), "--append-terse", "--output=o.json", "--output=-")
    assert json.loads(Path("o.json").read_text())["jobs"] and outcome.stdout.startswith("3;")


def test_a_job_without_a_mode_is_said_to_write_its_own_file():
    make_file("data", 16 * KIB)
    words = "--filename=data", "--rw=write", "--dry-run", "--emulate=1"
    jobs, mode = ("--name=w", "--name=r"), "--mode=fsdax-cached"
    pmbench("run", *words, *jobs, mode).says("job 'w' writes to its own files")
    assert "its own files" not in pmbench("run", *words, mode, *jobs).stderr


@pytest.mark.parametrize("name", ["v", "t", "x_bw.1.log"])
def test_the_output_of_verify_replaces_nothing_of_the_runs(name):
    job = job_file("[a] filename=v size=64k rw=write verify=xxhash write_iolog=t write_bw_log=x")
    run(job)
    before = files()
    pmbench("verify", job, f"--output={name}", status=REFUSED).says("another name")
    assert files() == before


def test_the_target_of_a_skipped_job_is_spared():
    make_file("data", 8 * KIB)
    job = job_file(f"{SAVES} [r] stonewall filename=data optional=1")
    before = files()
    pmbench("run", job, "--output=data", status=REFUSED).says("another name")
    assert files() == before
