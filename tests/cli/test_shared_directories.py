"""pmbench often runs as root where others can write. What they put there must hurt nobody."""

import json
import os
import re
import shutil
import signal
import stat
import subprocess
from pathlib import Path

import pytest

from support import (
    DESTROY,
    DONE,
    FAILED,
    KIB,
    MIB,
    PMBENCH,
    REFUSED,
    content,
    environment,
    finish,
    is_intact,
    job_file,
    make_file,
    need_mpi,
    pmbench,
    refused,
    run,
    strace,
    tool,
    wait_until,
    writing,
)

STRANGER = 54321
WRITE = "--name=w", "--rw=write", "--size=64k"
# What makes a run write a file of this name.
WRITERS = {
    "w.0.0": [],
    "data": ["--filename=data"],
    "x.json": ["--output=x.json"],
    "x_lat.1.log": ["--write_lat_log=x"],
    "x_bw.log": ["--write_bw_log=x", "--per_job_logs=0"],
    "t": ["--write_iolog=t"],
    "t.extra": ["--write_iolog=t"],
    "acks": ["--verify_log=acks", "--verify=xxhash", "--fdatasync=1"],
    "perf.data": ["--perf=perf.data"],
}
as_root = pytest.mark.skipif(os.geteuid(), reason="only root can give a file to another user")


def give_away(path):
    os.lchown(path, STRANGER, STRANGER)


def plant_link(name, target):
    os.symlink(target, name)
    give_away(name)


def start(*words):
    pipe = subprocess.PIPE
    command = [PMBENCH, "run", *words]
    return subprocess.Popen(command, env=environment(), stdout=pipe, stderr=pipe, text=True)


@as_root
@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("exists", [True, False])
def test_a_strangers_link_is_not_followed(name, exists):
    os.mkdir("root")
    if exists:
        Path("root/file").touch()
    plant_link(name, "root/file")
    for dry in ([], ["--dry-run"]):
        pmbench("run", *WRITE, *WRITERS[name], *dry, status=REFUSED).says("link")
    assert [path.stat().st_size for path in Path("root").iterdir()] == [0] * exists


@as_root
@pytest.mark.parametrize(
    "flag", ["directory=d", "filename=d/f", "output=d/o.json", "write_bw_log=d/x", "directory=e/"]
)
@pytest.mark.parametrize("scratch", [0, 1])
def test_nor_is_one_on_the_way(flag, scratch):
    os.mkdir("root")
    plant_link("d", "root")
    os.symlink("d", "e")
    pmbench("run", *WRITE, f"--{flag}", f"--scratch={scratch}", status=REFUSED).says("link d")
    assert not os.listdir("root")


@as_root
def test_the_quickstart_spares_what_a_link_leads_to():
    data = make_file("victim", MIB)
    plant_link("pmbench-quickstart.disk-psync", "victim")
    refused("quickstart", "--section=disk-psync").says("another user")
    assert is_intact("victim", data)


@as_root
@pytest.mark.parametrize("name", ["pmbench-ior", "pmbench-mpi-io-test"])
def test_a_shipped_config_takes_no_strangers_file(name):
    if "mpi" in name:
        need_mpi()
    data = make_file(name, MIB)
    give_away(name)
    refused(name[len("pmbench-") :], size="1m", bs="64k").says("belongs to another user")
    assert is_intact(name, data)


@as_root
@pytest.mark.parametrize("name", ["w.0.0", "x_lat.1.log"])
@pytest.mark.parametrize("hard", [False, True])
def test_a_name_that_pmbench_chose_takes_no_strangers_file(name, hard):
    Path("file").write_text("1, 2, 0, 4096, 0\n")
    os.link("file", name) if hard else os.rename("file", name)
    os.chmod(".", 0o1777) if hard else give_away(name)
    pmbench("run", *WRITE, *WRITERS[name], status=REFUSED).says("another user")
    assert content(name) == b"1, 2, 0, 4096, 0\n"


@pytest.mark.parametrize("name", ["w.0.0", "data", "x.json", "x_lat.1.log", "t", "acks"])
def test_the_users_own_link_works(name):
    os.mkdir("real")
    Path("real/file").touch()
    os.symlink("real/file", name)
    pmbench("run", *WRITE, *WRITERS[name])
    assert os.path.islink(name) and content("real/file")


@as_root
def test_so_does_that_of_the_user_who_called_sudo(loop_device):
    device = loop_device()
    before = content(device, 64 * KIB)
    plant_link("mine", device)
    refused(*WRITE, DESTROY, filename="mine").says("another user")
    assert content(device, 64 * KIB) == before
    run(*WRITE, DESTROY, filename="mine", env=dict(SUDO_UID=STRANGER))
    assert content(device, 64 * KIB) != before


@as_root
def test_so_does_a_strangers_link_to_what_is_theirs():
    os.mkdir("theirs")
    give_away("theirs")
    plant_link("d", "theirs")
    run(*WRITE, directory="d")
    assert os.listdir("theirs") == ["w.0.0"]


@pytest.mark.parametrize("name", ["x_lat.1.log", "x.json", "t", "acks", "perf.data"])
def test_a_side_file_is_never_a_block_device(name, loop_device):
    device = loop_device()
    before = content(device)
    os.symlink(device, name)
    pmbench("run", *WRITE, *WRITERS[name], DESTROY, status=REFUSED).says("device")
    assert content(device) == before


def test_a_log_replaces_only_a_log():
    notes = b"2024, 10, 3, 5, my notes\n"
    Path("x_lat.1.log").write_bytes(notes)
    refused(*WRITE, write_lat_log="x").says("x_lat.1.log, which is no log")
    assert os.listdir() == ["x_lat.1.log"] and content("x_lat.1.log") == notes
    os.remove("x_lat.1.log")
    for _ in range(2):
        run(*WRITE, write_lat_log="x")
        assert content("x_lat.1.log").count(b"\n") == 16


@pytest.mark.parametrize("name", ["w.0.0", "x_lat.1.log", "x_bw.log", "t", "t.extra"])
def test_a_pipe_is_refused_at_once(name):
    os.mkfifo(name)
    pmbench("run", *WRITE, *WRITERS[name], status=REFUSED).says("pipe")


@as_root
@pytest.mark.parametrize("name", ["x.json", "acks"])
def test_a_strangers_pipe_gets_nothing(name):
    os.mkfifo(name)
    give_away(name)
    pmbench("run", *WRITE, *WRITERS[name], status=REFUSED).says("another user's pipe")


@as_root
def test_a_strangers_journal_is_neither_written_nor_resumed():
    os.mkfifo("x.json.journal")
    give_away("x.json.journal")
    pmbench("run", *WRITE, "--output=x.json", "--resume").says("starts afresh")
    assert stat.S_ISFIFO(os.stat("x.json.journal").st_mode)


@as_root
@pytest.mark.parametrize("mode", [0o600, 0o666])
def test_an_output_keeps_its_owner_and_mode(mode):
    Path("x.json").touch()
    os.chmod("x.json", mode)
    give_away("x.json")
    pmbench("run", *WRITE, "--output=x.json")
    status = os.stat("x.json")
    assert (status.st_uid, status.st_gid, status.st_mode & 0o777) == (STRANGER, STRANGER, mode)
    assert json.loads(content("x.json"))["jobs"]


def test_the_journal_goes_only_once_the_results_name_is_synced():
    calls = "trace=rename,renameat,renameat2,fsync,unlink,unlinkat"
    command = [PMBENCH, "run", *WRITE, "--output=x.json"]
    log = strace(command, arguments=["-e", calls]).expect(DONE).logs[0]
    here = re.escape(os.getcwd())
    assert re.search(rf"fsync.*\nrename.*\nfsync\(\d+<{here}>.*\nunlink.*journal", log), log


@pytest.mark.parametrize("name, red", [("junit.xml", "<error "), ("p.prom", "} 0\n")])
@pytest.mark.parametrize(
    "words",
    [
        ["run", *WRITE, "--directory=absent"],
        ["run", "-x", *WRITE],
        ["rnu", *WRITE],
        ["report", "absent.json"],
        ["compare", "absent.json", "absent.json"],
        ["verify", "absent.fio"],
        ["probe", "absent/x"],
    ],
)
def test_a_refusal_leaves_no_green_verdict(name, red, words):
    pmbench("run", *WRITE, "--min.iops=1", f"--output={name}")
    green = Path(name).read_text()
    assert "min.iops" in green
    pmbench("run", *WRITE, "--directory=absent", "--dry-run", f"--output={name}", status=REFUSED)
    assert Path(name).read_text() == green
    pmbench(*words, f"--output={name}", status=REFUSED)
    assert red in Path(name).read_text() and "min.iops" not in Path(name).read_text()


@pytest.mark.parametrize("name", ["junit.xml", "p.prom"])
def test_nor_does_a_full_filesystem(name, mount):
    place = mount("-ttmpfs", "-osize=1m", "none")
    pmbench("run", *WRITE, "--min.iops=1", f"--output={place / name}")
    with pytest.raises(OSError):
        make_file(place / "filler", MIB)
    pmbench("run", *WRITE, "--min.iops=1000g", f"--output={place / name}", status=(FAILED, 3))
    assert not re.search(r'failures="0" errors="0"|min.iops"} 1', (place / name).read_text())


def test_a_profile_is_not_an_output_too():
    pmbench("run", *WRITE, "--perf=x", "--output=./x", status=REFUSED).says("another name")


def test_a_kill_leaves_no_half_written_trace(disk):
    with writing("data", write_iolog="t", rate_iops=1000) as child:
        child.kill()
    assert os.listdir() == ["data"]


def test_a_refusal_replaces_nothing_but_a_verdict():
    Path("pom.xml").write_text('<?xml version="1.0" encoding="UTF-8"?>\n<project/>\n')
    before = content("pom.xml")
    pmbench("run", "absent.fio", "--output=pom.xml", "--output=new.xml", status=REFUSED)
    assert os.listdir() == ["pom.xml"] and content("pom.xml") == before


def test_nor_does_a_kill_leave_one():
    pmbench("run", *WRITE, "--min.iops=1", "--output=junit.xml")
    with start(*WRITE, "--time_based", "--runtime=50", "--output=junit.xml") as child:
        wait_until(lambda: os.path.exists("junit.xml.journal"))
        child.kill()
    assert "has not finished" in Path("junit.xml").read_text()


@pytest.mark.parametrize("how", ["deleted", "renamed", "linked", "piped"])
@pytest.mark.parametrize("older", [False, True])
def test_a_target_keeps_its_identity(how, older, engine):
    if older:
        make_file("data", 64 * KIB)
    timing = "--time_based", "--runtime=0.05", "--repeat=500", "--output=x.json"
    options = (f"--{key}={value}" for key, value in engine.items())
    with start(*WRITE, "--filename=data", "--unlink=0", *timing, *options) as child:
        wait_until(
            lambda: b"io_bytes" in b"".join(p.read_bytes() for p in Path().glob("*.journal"))
        )
        child.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, child.pid, os.WSTOPPED)
        os.rename("data", "away") if how == "renamed" else os.remove("data")
        victim = "data" if how in ("deleted", "renamed") else "victim"
        data = make_file(victim, 64 * KIB)
        if victim != "data":
            os.symlink(victim, "data") if how == "linked" else os.mkfifo("data")
        child.send_signal(signal.SIGCONT)
        finish(child).expect(FAILED).says("no longer the file|is a pipe|No such device")
    assert is_intact(victim, data)


def test_an_inode_number_that_is_used_again_is_another_file():
    make_file("data", 64 * KIB)
    job = job_file(
        "[wait] ioengine=null size=4k startdelay=0.5 [w] stonewall filename=data rw=write"
    )
    with start(job, "--output=x.json") as child:
        wait_until(lambda: os.path.exists("x.json.journal"))
        os.remove("data")
        data = make_file("data", 64 * KIB)
        finish(child).expect(FAILED).says("no longer the file")
    assert is_intact("data", data)


MOVED = *WRITE, "--mode=fsdax-cached", "--emulate=1", "--verify=xxhash", "--fdatasync=1"


def test_two_runs_in_one_directory_have_their_own_scratch_files():
    def files():
        return [path for path in Path().rglob("pmbench-*") if path.is_file()]

    with start(*MOVED, "--time_based", "--runtime=50") as first:
        try:
            wait_until(files)
            theirs = files()
            run(*MOVED)
            assert files() == theirs
        finally:
            first.kill()
    assert files() == theirs
    run(*MOVED)
    assert not os.listdir()


def test_what_a_kill_left_does_not_take_the_next_runs_room(mount):
    place = mount("-ttmpfs", "-osize=16m", "none")
    words = "--name=j", "--rw=randwrite", "--size=10m", "--scratch=1", f"--directory={place}"
    with start(*words, "--time_based", "--runtime=50") as child:
        wait_until(lambda: shutil.disk_usage(place).used >= 10 * MIB)
        child.kill()
    run(*words)
    assert not os.listdir(place)


def test_a_broken_link_has_no_scratch_file():
    os.symlink("/absent/data", "link")
    refused(*WRITE, filename="link", scratch=1).says("broken link")


@pytest.mark.parametrize("flags", [[], ["--directory=."]])
def test_a_scratch_file_goes_where_a_link_leads(memory_directory, flags, disk):
    data = make_file(memory_directory / "data", MIB)
    os.symlink(memory_directory / "data", "link")
    outcome = run(*WRITE, *flags, filename="link", scratch=1)
    assert outcome.facts["filesystem"] == tool("stat", "-fc%T", memory_directory).strip()
    assert os.listdir(memory_directory) == ["data"] and is_intact("link", data)
