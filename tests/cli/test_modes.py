"""mode= and scratch=1 on ordinary files. The guest's tests have the real modes."""

import os
import shlex
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest

from support import (
    KIB,
    MIB,
    PMBENCH,
    environment,
    is_intact,
    job_file,
    make_file,
    pmbench,
    refused,
    run,
    trace,
)

MODES = "sector-cached sector-direct fsdax-cached fsdax-dax fsdax-mapped devdax".split()
ALL = {"sweep.mode": "all", "emulate": 1, "repeat": 1}
BRIEF = dict(runtime=0.02, ramp_time=0, repeat=1)


@pytest.mark.parametrize("mode", MODES[:4])
def test_a_mode_makes_the_calls_that_the_job_would(disk, mode):
    job = dict(rw="randrw", size="256k", bssplit="4k/50:8k/50", fsync=3, nrfiles=2)

    def calls(**more):
        traced = trace(**job, **more).calls
        (thread,) = {call.thread for call in traced if call.name == "pwrite64"}
        return [(c.name, c.path[-3:], c.size, c.offset) for c in traced if c.thread == thread]

    assert calls(mode=mode, emulate=1) == calls()


@pytest.mark.parametrize(
    "job, by_calls, mapped",
    [
        ({}, "pwrite", None),
        (dict(fsync=4), "pwrite + fsync every 4", "sfence every 4"),
        (dict(sync="dsync", direct=1), "O_DSYNC pwrite", "sfence +"),
        (dict(end_fsync=1), "pwrite + final fsync", "final sfence"),
        (dict(ioengine="fsdax"), "pwrite + fdatasync", "sfence +"),
        (dict(ioengine="fsdax", fence_every=8), "pwrite + fdatasync every 8", "sfence every 8"),
        (dict(ioengine="libpmem", sync=1, direct=1), "O_SYNC pwrite", "sfence +"),
        (dict(ioengine="pmemblk"), "pwrite + fdatasync", "sfence +"),
        (dict(store="cached"), "pwrite", None),
        (dict(store="cached", fdatasync=1), "pwrite + fdatasync", "sfence +"),
        (dict(store="cached", ioengine="fsdax"), "pwrite + fdatasync", "sfence +"),
    ],
)
def test_every_mode_has_the_jobs_durability(disk, job, by_calls, mapped):
    jobs = run(rw="write", size="64k", **job, **ALL).jobs
    facts = {each["pmbench"]["mode"]: each["pmbench"] for each in jobs}
    assert list(facts) == MODES
    assert facts["fsdax-dax"]["method"] == by_calls
    assert facts["sector-direct"]["method"] == f"O_DIRECT {by_calls}"
    assert mapped in facts["devdax"]["method"] if mapped else "sfence" not in str(facts["devdax"])
    warned = {any(w["id"] == "not-durable" for w in each["warnings"]) for each in facts.values()}
    assert warned == {not mapped}
    assert len({(each["durability"], each["durable_every"]) for each in facts.values()}) == 1


@pytest.mark.parametrize("sweeps", [dict(mode="fsdax-mapped,devdax"), dict(store="cached,nt")])
def test_cached_stores_stay_where_they_are_what_is_measured(disk, sweeps):
    sweeps = {f"sweep.{key}": value for key, value in sweeps.items()}
    store = {} if "sweep.store" in sweeps else dict(store="cached")
    jobs = run(rw="write", size="64k", fdatasync=1, **store, **{**ALL, **sweeps}).jobs
    never = [job["pmbench"]["mode"] for job in jobs if job["pmbench"]["durability"] == "never"]
    assert never == MODES[4:]


def test_the_jobs_own_files_give_their_size_and_are_left_alone(disk):
    data = make_file("db", 96 * KIB)
    text = "[w] filename=db rw=write unlink=1 [r] stonewall size=50% rw=randread"
    text += f" filename={os.getcwd()}/./db"
    outcome = run(job_file(text), **ALL)
    moved = Counter((j["write"]["io_bytes"], j["read"]["io_bytes"]) for j in outcome.jobs)
    assert moved == {(96 * KIB, 0): 6, (0, 48 * KIB): 6}
    assert (
        len(
            {
                t["path"][-11:]
                for s in pmbench("run", "job.fio", "--scratch=1", "--dry-run=json").json["steps"]
                for t in s["targets"]
            }
        )
        == 1
    )
    assert is_intact("db", data) and sorted(os.listdir()) == ["db", "job.fio"]


def test_each_mode_runs_the_whole_job_before_the_next(disk):
    text = "[global] size=64k filename=/no/such/f verify=xxhash [w] rw=write [r] stonewall rw=read"
    steps = pmbench(
        "run", job_file(text), "--sweep.mode=all", "--emulate=1", "--directory=.", "--dry-run=json"
    ).json["steps"][:12]
    assert [step["point"] for step in steps] == [n + 6 * job for n in range(6) for job in (0, 1)]
    assert all(
        job["pmbench"]["good_sectors"] == 16 for job in run("job.fio", directory=".", **ALL).jobs
    )


def test_what_a_mode_cannot_do_is_labelled_or_skipped(disk):
    outcome = run(rw="write", bs=2300, size=23000, file_append=1, fdatasync=1, **ALL)
    (skipped,) = outcome.json["pmbench"]["skipped"]
    assert skipped["name"] == "job on sector-direct" and "2300" in skipped["reason"]
    labelled = [
        job["pmbench"]["mode"] for job in outcome.jobs if "substitute" in str(job["pmbench"])
    ]
    assert labelled == ["devdax"]
    refused(bs=2300, size=23000, mode="sector-direct", emulate=1).says("2300")


def test_a_mount_in_no_mode_is_refused_with_what_it_needs():
    refused(**{"sweep.mode": "all"}, directory=".").says(
        "needs a namespace in sector", "--namespace"
    )
    refused(mode="fsdax-dax", size="1m").says("mounted with DAX")
    refused("--sweep.direct=0,1", size="1m", **ALL).says("--direct=0")
    run("--sweep.direct=0,1", "--direct=0", size="1m", **ALL)
    assert not os.listdir()


def test_a_flag_overrides_one_part_of_a_files_mode():
    outcome = run(job_file("[a] mode=fsdax-dax size=64k"), ioengine="mmap")
    assert (outcome.facts["engine"], outcome.facts["mode"]) == ("mmap", None)


def test_a_directory_alone_compares_its_engines(disk):
    os.mkdir("d")
    data = make_file("d/data", 100)
    outcome = run(directory="d", **BRIEF)
    assert {"psync", "direct", "mmap"} <= {job["jobname"] for job in outcome.jobs}
    assert "fsdax" in {each["name"] for each in outcome.json["pmbench"]["skipped"]}
    assert os.listdir("d") == ["data"] and is_intact("d/data", data)
    text = pmbench("run", "--directory=d", "--dry-run").stdout
    assert float(text.split("Time: ")[1].split(" s,")[0]) < 40


def test_a_small_filesystem_gives_a_twentieth(mount):
    point = mount("-t", "tmpfs", "-o", "size=200m", "none")
    sizes = {job["pmbench"]["working_set_bytes"] for job in run(directory=point, **BRIEF).jobs}
    assert sizes == {10 * MIB}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_no_scratch_file_outlives_a_stopped_run_and_the_next(number):
    job = ["run", "--scratch=1", "--size=1m", "--rw=write"]
    command = [PMBENCH, *job, "--time_based", "--runtime=50"]
    with subprocess.Popen(command, env=environment(), stdout=subprocess.DEVNULL) as child:
        while not os.listdir():
            assert child.poll() is None
            time.sleep(0.01)
        child.send_signal(number)
    assert len(os.listdir()) == (number == signal.SIGKILL)
    assert "unwritten" not in pmbench(*job).stdout and not os.listdir()


def test_the_time_in_syncs_is_that_of_the_calls():
    facts = run(rw="write", size="64k", fdatasync=4).facts
    assert facts["timed_syncs"] == 4 and 0 < facts["timed_sync_ns"] < facts["runtime_ns"]
    assert run(rw="write", size="64k", fdatasync=4, timing="off").facts["timed_syncs"] is None


def test_the_saved_command_line_is_the_one_that_ran():
    words = [
        "run",
        "--ioengine=null",
        "--size=1m",
        "--description=it's $HOME; a b",
        "--output-format=json",
    ]
    assert shlex.split(pmbench(*words).json["pmbench"]["command"]) == ["pmbench", *words]


def test_help_lists_and_prints_the_configs():
    shipped = sorted((Path(__file__).parents[2] / "configs").glob("*.ini"))
    listing = pmbench("help", "configs").stdout
    for path in shipped:
        title = path.read_text().splitlines()[0].removeprefix("; ")
        assert f"  {path.stem:24} {title}\n" in listing
        assert pmbench("help", path.name).stdout == path.read_text()


def test_a_stride_does_the_same_in_every_mode_beside_a_job_that_grows_its_file():
    path = job_file("[global] filename=f [a] rw=read:12k size=24k [b] rw=write size=128k")
    jobs = run(path, "--sweep.mode=sector-cached,fsdax-dax", emulate=1, repeat=1).jobs
    assert [job["read"]["io_bytes"] for job in jobs if job["jobname"] == "a"] == [24 * KIB] * 2
