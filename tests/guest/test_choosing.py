# guests: nvdimm memmap
"""A job runs on every mode, and the report's commands build the mode that it names."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from support import (
    DESTROY,
    PMBENCH,
    ROOT,
    execute,
    is_intact,
    job_file,
    make_file,
    pmbench,
    run,
    tool,
)

NAME = "namespace0.0"
MODES = "sector-cached sector-direct fsdax-cached fsdax-dax fsdax-mapped devdax".split()
# A database beside its log; many small files a thread; a file that is written and read back.
JOBS = {
    "db.fio": "[global] ioengine=libaio direct=1 directory=/srv/db "
    "[pages] filename=pages size=1m bs=8k rw=randrw iodepth=8 "
    "[log] filename=/var/log/wal size=128k bs=512 rw=write fdatasync=1",
    "files.fio": "[files] numjobs=2 nrfiles=4 size=512k bssplit=4k/50:16k/50 rw=randwrite "
    "fsync=4 group_reporting verify=crc32c",
    "copy.fio": "[global] filename=mine bs=64k verify=md5 "
    "[save] ioengine=mmap rw=write end_fsync=1 do_verify=0 [load] stonewall rw=read",
}


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    os.chdir(tmp_path_factory.mktemp("measured"))
    data = make_file("mine", 1 << 20)
    files = [job_file(text, name) for name, text in JOBS.items()]
    outcome = run(*files, DESTROY, "--sweep.mode=all", namespace=NAME, repeat=1)
    assert is_intact("mine", data) and len(os.listdir()) == 1 + len(JOBS)
    return outcome


def test_unlike_jobs_move_equal_bytes_on_every_mode(measured):
    moved = {}
    for job in measured.jobs:
        facts = job["pmbench"]
        done = job["read"]["io_bytes"], job["write"]["io_bytes"], facts["good_sectors"]
        moved.setdefault(job["jobname"], {})[facts["mode"]] = done
        assert facts["namespace_mode"] == facts["mode"].split("-")[0]
        # Beside jobs that use the page cache, the database keeps its O_DIRECT.
        direct = job["jobname"] in ("pages", "log")
        assert facts["page_cache"] == (facts["mode"].endswith("cached") and not direct)
    assert list(moved) == ["pages", "log", "files", "save", "load"]
    for name, by_mode in moved.items():
        assert list(by_mode) == MODES and len(set(by_mode.values())) == 1, name
    assert moved["load"]["devdax"] == (1 << 20, 0, 256)
    assert not measured.json["pmbench"]["skipped"]
    assert measured.stderr.count("make xfs") == 3, "a stack was built twice"


def test_a_mix_that_appends_does_the_same_on_the_mapped_modes():
    job = dict(rw="randrw", file_append=1, filesize="2m", size="512k", nrfiles=2, bs="4k,16k")
    jobs = run(DESTROY, "--sweep.mode=fsdax-mapped,devdax", namespace=NAME, repeat=1, **job).jobs
    (moved,) = {(job["read"]["io_bytes"], job["write"]["io_bytes"]) for job in jobs}
    assert moved[0] > 0 and moved[1] == 512 << 10
    assert [job["pmbench"]["appends"] for job in jobs] == [True, False]
    assert [job["pmbench"]["working_set_bytes"] for job in jobs] == [4 << 20] * 2


@pytest.mark.parametrize("mode", ["sector-direct", "fsdax-cached", "fsdax-mapped", "devdax"])
def test_the_printed_commands_build_the_mode(measured, mode, undo):
    # With one mode for each need, the report has to print this one's commands.
    other = "fsdax-dax" if mode in ("fsdax-mapped", "devdax") else "devdax"
    result = measured.json
    result["jobs"] = [job for job in result["jobs"] if job["pmbench"]["mode"] in (mode, other)]
    if mode == "sector-direct":
        result["jobs"] = [job for job in result["jobs"] if job["pmbench"]["asked_direct"]]
    Path("r.json").write_text(json.dumps(result))
    text = pmbench("report", "r.json", "--output-format=markdown").stdout
    part = next(each for each in text.split("\n### ") if each.splitlines()[0].endswith(mode))
    commands, *fstab = re.findall(r"```sh\n(.*?)```", part, re.S)
    tool("mount", "-t", "tmpfs", "none", "/mnt")
    undo.callback(tool, "umount", "-R", "/mnt")
    execute(["sh", "-ec", commands]).expect(0)
    place = NAME
    if fstab:
        place = fstab[0].split()[1]
        Path("fstab").write_text(fstab[0])
        tool("umount", place)
        tool("mount", "--fstab", "fstab", place)
    found = pmbench("probe", place).stdout
    assert f"{mode.split('-')[0]} on {NAME}" in found
    assert bool(re.search(r"^  (fs|dev)dax +runs", found, re.M)) == (other == "fsdax-dax")
    if fstab:
        outcome = run("--sweep.mode=all", directory=place, runtime=0.05, ramp_time=0, repeat=1)
        ran = {job["pmbench"]["mode"] for job in outcome.jobs}
        assert (
            ran
            == {"sector": set(MODES[:2]), "fsdax": {mode, other} - {"devdax"}}[mode.split("-")[0]]
        )
        assert len(outcome.json["pmbench"]["skipped"]) == 6 - len(ran)
        assert os.listdir(place) == (["mapped"] if mode == "fsdax-mapped" else [])


def test_the_job_file_example_of_the_readme():
    Path("my-job.fio").write_text(
        "[global]\nioengine=libaio\ndirect=1\nsize=1m\ngroup_reporting\n\n"
        "[database]\nrw=randrw\nrwmixread=70\nbs=8k\niodepth=4\nfdatasync=1\n"
    )
    tool("fio", "--parse-only", "--warnings-fatal", "my-job.fio")
    example = re.search(r"sudo pmbench run my-job.fio .*", (ROOT / "README.md").read_text())[0]
    shell = f'sudo() {{ "$@"; }}; pmbench() {{ "{PMBENCH}" "$@" --budget=1s; }}\n{example}'
    execute(["sh", "-ec", shell]).expect(0)
    page = Path("page.html").read_text()
    assert all(word in page for word in ["safer mode", "ndctl create-namespace", *MODES])


def test_a_trace_replays_on_every_mode():
    lines = [f"log write {at // 2 * 8192} 8192\nlog datasync 0 0\n" for at in range(20)]
    Path("1").write_text("fio version 2 iolog\n" + "".join(lines))
    Path("2").write_text("fio version 2 iolog\nlog read 0 4096\nsmall write 3 100\n")
    job = dict(read_iolog="1:2", group_reporting=1, namespace=NAME, repeat=1)
    outcome = run(DESTROY, "--sweep.mode=all", **job)
    assert [job["pmbench"]["mode"] for job in outcome.jobs] == MODES
    for job in outcome.jobs:
        assert (job["read"]["io_bytes"], job["write"]["io_bytes"]) == (4096, 20 * 8192 + 100)
        assert job["pmbench"]["commit_ns"]["N"] == 20
    Path("r.json").write_text(outcome.stdout)
    text = " ".join(pmbench("report", "r.json", "--verbose").stdout.split())
    assert text.count("a commit takes") == 2


def test_each_round_builds_its_stacks_anew_and_a_killed_one_is_resumed():
    before = tool("ndctl", "list", "--namespace", NAME)
    job = ["--rw=write", "--size=256k", "--sweep.mode=fsdax-dax,devdax", "--repeat=3"]
    command = [PMBENCH, "run", *job, f"--namespace={NAME}", DESTROY, "--output=r.json"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as child:
        lines = []
        while not lines or "round 2" not in lines[-1]:
            lines.append(child.stderr.readline())
            assert lines[-1], lines
        child.kill()
    assert re.findall(r"mode=(\S+), round", "".join(lines)) == ["fsdax-dax", "devdax", "devdax"]
    assert execute([*command, "--resume"]).expect(0).stderr.count("make xfs") == 2
    jobs = json.loads(Path("r.json").read_text())["jobs"]
    assert [len(job["pmbench"]["repeats"]) for job in jobs] == [3, 3]
    mode = re.compile(r'"mode":"\w+"')
    assert mode.findall(tool("ndctl", "list", "--namespace", NAME)) == mode.findall(before)


def test_a_sweep_of_namespaces_builds_each_stack_once():
    text = "[global] size=1m filesystem=ext4 stonewall [a] rw=write [b] rw=read"
    outcome = run(job_file(text), DESTROY, f"--sweep.namespace={NAME},namespace1.0")
    assert outcome.stderr.count("make ext4") == 2
    assert [job["jobname"] for job in outcome.jobs] == list("aabb")
