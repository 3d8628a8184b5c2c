"""pmbench record: the traces have an application's calls, and the application comes to no harm."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from support import (
    DONE,
    FAILED,
    MIB,
    PMBENCH,
    REFUSED,
    environment,
    execute,
    finish,
    fio_command,
    is_intact,
    make_file,
    need,
    pmbench,
    run,
    strace,
    tool,
    trace,
    wait_until,
)

PRELUDE = "import fcntl, mmap, os, threading\nfrom os import *\nNEW = O_RDWR | O_CREAT\n"
WRITER = """
fd = open('d/log', NEW)
while not os.path.exists('stop'):
    assert write(fd, b'x' * 10) == 10
    __import__('time').sleep(0.002)
"""


@pytest.fixture(autouse=True)
def data():
    need("strace")
    os.mkdir("d")


def python(code):
    return [sys.executable, "-Sc", PRELUDE + code]


def record(*command, status=DONE):
    return pmbench("record", "--directory=d", "--output=a.fio", "--", *command, status=status)


def lines(number=1):
    """A trace and its extra lines in the order of their times, without the bookkeeping."""
    texts = [Path(f"a.{number}.iolog{end}").read_text() for end in ("", ".extra")]
    found = [line.split() for text in texts for line in text.splitlines()[1:]]
    found.sort(key=lambda words: int(words[0]))
    kept = [" ".join(words[1:]) for words in found if len(words) > 3]
    return [line for line in kept if not line.endswith("size 0 0")]


def gaps():
    """The job file and a replay's result have to name the same ones."""
    said = re.findall(r"^; Gap \((.*?)\)", Path("a.fio").read_text(), re.M)
    assert (run("a.fio").facts.get("recording_gaps") or "") == ",".join(said)
    return said


def saved():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file()}


CASES = {
    "positions": (
        "f = open('d/f', NEW); write(f, b'x' * 100); lseek(f, 10, 0); read(f, 20); pread(f, 5, 1)\n"
        "writev(f, [b'ab', b'c']); readv(f, [bytearray(1000)]); read(f, 9); fsync(f)",
        "f write 0 100, f read 10 20, f read 1 5, f write 30 3, f read 33 67, f sync 0 0",
    ),
    "appends": (
        "f = open('d/old', O_WRONLY | O_APPEND); write(f, b'abc'); pwrite(f, b'de', 0)\n"
        "g = open('d/old', O_WRONLY); pwritev(g, [b'f'], 0, RWF_APPEND); fdatasync(g)",
        "old size 1000 0, old write 1000 3, old write 1003 2, old write 1005 1, old datasync 0 0",
    ),
    "shared positions": (
        "f = open('d/f', NEW); g = dup(f); write(f, b'a'); write(g, b'b')\n"
        "if not fork(): write(f, b'c'); _exit(0)\n"
        "wait(); write(g, b'd')",
        "f write 0 1, f write 1 1, f write 2 1, f write 3 1",
    ),
    "a descriptor that is used again": (
        "f = open('d/f', NEW); write(f, b'a'); close(f); r, w = pipe(); assert r == f\n"
        "write(w, b'abc'); read(r, 3); close(r); write(open('outside', NEW), b'a')",
        "f write 0 1",
    ),
    "sizes": (
        "f = open('d/old', O_RDWR); read(f, 1); ftruncate(f, 10); posix_fallocate(f, 0, 8192)\n"
        "truncate('d/old', 20); write(open('d/old', O_WRONLY | O_TRUNC), b'a')",
        "old size 1000 0, old read 0 1, old truncate 10 0, old allocate 0 8192, "
        "old truncate 20 0, old truncate 0 0, old write 0 1",
    ),
    "flags": (
        "write(open('d/f', NEW | O_DSYNC), b'a'); write(open('d/f', NEW | O_SYNC), b'a')\n"
        "f = open('d/f', NEW); write(f, b'a'); pwritev(f, [b'a'], 5, RWF_DSYNC)",
        "f flags 2 0, f write 0 1, f flags 1 0, f write 0 1, f flags 0 0, f write 0 1, "
        "f flags 2 0, f write 5 1",
    ),
    "names that change": (
        "chdir('d'); f = open('new', NEW); write(f, b'ab'); rename('new', 'old')\n"
        "read(open('old', O_RDONLY), 9); unlink('old'); pwrite(f, b'c', 0)\n"
        "fsync(open('.', O_RDONLY))",
        "new write 0 2, new read 0 2, new write 0 1, .directory sync 0 0",
    ),
    "a name that is used again": (
        "for i in 1, 2: write(open('d/f', NEW | O_APPEND), b'ab'); unlink('d/f')",
        "f write 0 2, f truncate 0 0, f write 0 2",
    ),
    "a directory that is renamed, and a link": (
        "mkdir('d/a'); write(open('d/a/f', NEW), b'ab'); rename('d/a', 'd/b')\n"
        "link('d/b/f', 'd/g'); unlink('d/b/f'); write(open('d/g', NEW | O_APPEND), b'c')\n"
        "write(open('d/b/f', NEW | O_APPEND), b'd')",
        "a/f write 0 2, a/f write 2 1, b/f write 0 1",
    ),
    "odd names": (
        "write(open('d/a b>\"\\n,)%\\u00e9', NEW), b'a')",
        'a%20b>"%0a,)%25\u00e9 write 0 1',
    ),
    "a descriptor that comes over a socket": (
        "import socket; a, b = socket.socketpair(); f = open('d/f', NEW | O_DSYNC)\n"
        "write(f, b'a'); socket.send_fds(a, [b'.'], [f]); close(f)\n"
        "g = open('d/g', NEW); write(g, b'b'); close(g)\n"
        "assert socket.recv_fds(b, 1, 1)[1] == [g]; write(g, b'cd')",
        "f flags 2 0, f write 0 1, g write 0 1, f write 1 2",
    ),
    "a thread that calls exec": (
        "write(open('d/f', NEW), b'a')\n"
        "threading.Thread(target=execlp, args=('true', 'true')).start(); read(pipe()[0], 1)",
        "f write 0 1",
    ),
    "copies": (
        "f, g = open('d/old', O_RDONLY), open('d/f', NEW); copy_file_range(f, g, 10, 5)\n"
        "sendfile(g, f, None, 7)",
        "old size 1000 0, old read 5 10, f write 0 10, old read 0 7, f write 10 7",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_trace_has_what_the_program_did(case):
    code, wanted = CASES[case]
    make_file("d/old", 1000)
    record(*python(code))
    assert lines() == wanted.split(", ") and not Path("a.2.iolog").exists()
    job = run("a.fio").job
    assert not gaps()
    for side in ("read", "write"):
        sizes = [int(line.split()[3]) for line in lines() if line.split()[1] == side]
        assert (job[side]["total_ios"], job[side]["io_bytes"]) == (len(sizes), sum(sizes))


def test_nothing_saved_has_data_or_an_absolute_name(directory):
    record(*python(f"write(open('{directory}/d/f', NEW), b'SECRET')"))
    for path in Path().glob("a.*"):
        assert not re.search("SECRET|tmp|d/", path.read_text())


def test_the_summary_is_in_words():
    code = "f = open('d/wal', NEW)\n"
    code += "for i in range(30): pwrite(f, bytes(8192), i // 3 * 8192); i % 2 and fdatasync(f)\n"
    code += "for i in range(10): pread(f, 512, 512 * i)"
    text = " ".join(record(*python(code)).stdout.split())
    for part in (
        "40 operations on 1 file",
        "25% were reads. 50% were sequential",
        "(245760 bytes). Their usual sizes are 8 KiB (100%)",
        "15 syncs, which is 2.0 writes for each sync",
        "67% of the writes (20) were rewrites",
        "wal: 245 KiB in 10 reads and 30 writes",
        "Tracing slows",
    ):
        assert part in text
    assert "Warning" not in text


def test_what_cannot_be_seen_is_said():
    make_file("d/f", MIB)
    code = "f = open('d/f', O_RDWR); mmap.mmap(f, 4096)[0] = 1"
    assert "mapping" in record(*python(code), status=FAILED).says("no read or write").stdout
    assert os.listdir() == ["d"]
    assert "mapping" in record(*python(code + "; write(f, b'a')")).stdout
    make_file("out", 10)
    assert (
        "moves files" in record(*python("rename('out', 'd/in'); read(open('d/in', 0), 1)")).stdout
    )
    command = fio_command(dict(filename="d/f", ioengine="libaio"))
    assert "Linux AIO" in record(*command, status=FAILED).stdout


LIBC = "import ctypes; c = ctypes.CDLL(None); long = ctypes.c_long\n"
GAPS = {
    "mapping": "ftruncate(f, 4 << 20); mmap.mmap(f, 0).write(bytes(4 << 20))",
    "io_uring": "assert c.syscall(425, 1, ctypes.create_string_buffer(120)) > 0",
    "moved-in": "close(open('out', NEW)); rename('out', 'd/in')",
    "other-calls": "c.syncfs(f)",
    "directory-work": "for i in range(20): close(open('d/t', NEW)); unlink('d/t')",
    "linked-files": "write(open('d/wal/f', NEW), b'a')",
    "threads": "all = threading.Barrier(257)\n"
    "def work(): write(open('d/f', NEW), b'a'); all.wait()\n"
    "for i in range(257): threading.Thread(target=work).start()",
}


@pytest.mark.parametrize("gap", GAPS)
def test_a_gap_is_in_the_job_file_and_the_result(gap):
    if gap == "io_uring" and execute(python(LIBC + GAPS[gap])).status:
        pytest.skip("this kernel does not allow io_uring")
    os.mkdir("elsewhere")
    os.symlink("../elsewhere", "d/wal")
    code = LIBC + "f = open('d/f', NEW); write(f, bytes(4096))\n" + GAPS[gap]
    assert f"({gap})" in record(*python(code)).stdout
    assert gaps() == [gap]
    assert run(read_iolog="a.1.iolog").facts["recording_gaps"] == gap


WAYS_OUT = {
    "a new link": "ln -s ../out d/wal; echo >d/wal/w",
    "an absolute link": "ln -s $PWD/out/ d/wal; echo >d/wal/w",
    "a link that is gone": "mkdir d/s; ln -s ../../out d/s/l; echo >d/s/l/w; rm -r d/s out",
    "a link that led nowhere": "mkdir later; echo >d/early/w",
    "a hard link": "ln d/f out/f; echo >>out/f",
    "a move": "exec 3>>d/f; mv d/f out/f; echo >&3",
    "further moves": "exec 3>>d/f; mv d/f out/f; mv out/f out/g; mv out far; echo >&3",
    "a directory's move": "mkdir d/s; exec 3>d/s/f; mv d/s out; echo >&3",
}


@pytest.mark.parametrize("way", WAYS_OUT)
def test_io_that_has_left_the_directory_is_a_gap(way):
    os.mkdir("out")
    os.symlink("../later", "d/early")
    record("sh", "-ec", "echo >d/f; " + WAYS_OUT[way])
    assert gaps() == ["linked-files"]


def test_links_and_moves_that_hide_nothing_are_no_gap():
    script = "mkdir out; ln -s f d/in; echo >d/in; ln -s /dev/null d/null; echo >d/null\n"
    script += "ln -s ../unused d/l; mv d/f out/f; echo >out/f2; mv out/f2 out/g; echo >out/g"
    record("sh", "-ec", script)
    assert lines() == ["f write 0 1"] and not gaps()


def test_a_recording_that_is_all_gap_fails_with_the_gaps_remedy():
    make_file("d/f", MIB)
    said = record(*fio_command(dict(filename="d/f", ioengine="libaio")), status=FAILED).stderr
    assert "AIO switched off" in said and "--directory" not in said
    assert "--directory" in record("true", status=FAILED).stderr


def test_aio_is_a_gap():
    make_file("d/f", MIB)
    fio = " ".join(fio_command(dict(filename="d/f", ioengine="libaio")))
    record("sh", "-c", f"echo a >d/g; {fio}")
    assert gaps() == ["aio"]


def test_a_gap_is_in_every_report_and_nothing_is_recommended():
    code = "f = open('d/f', NEW); write(f, bytes(4096)); fsync(f)\n"
    words = "run", "a.fio", "--sweep.mode=all", "--emulate=1", "--repeat=2", "--output=r.json"
    record(*python(code))
    assert "If the application" in pmbench(*words, "--output=-").stdout
    record(*python(code + GAPS["mapping"]))
    assert "If the application" not in pmbench(*words, "--output=-").says("gap.*maps files").stdout
    for form in "normal json csv markdown html junit prometheus terse".split():
        text = pmbench("report", "r.json", f"--output-format={form}").stdout
        assert "recording-gap" in text and "If the application" not in text, form
    for count in (2, 3):
        assert "recording-gap" in pmbench("compare", *["r.json"] * count, status=3).stdout
    checks = run("a.fio", "--min.iops=1", status=3).json["pmbench"]["checks"]
    assert ("recording-gap", "unchecked") in [(c["check"], c["outcome"]) for c in checks]
    make_file("f", MIB)
    assert "recording-gap: mapping" in tool("fio", "a.fio")
    # The manual's way to overrule a gap.
    tool("sed", "-i", "/ gap$/d; /recording-gap/d", "a.fio", "a.1.iolog.extra")
    assert "If the application" in pmbench(*words, "--output=-").stdout


def test_writeback_is_replayed():
    code = "f = open('d/f', NEW); write(f, bytes(9000))\n"
    code += "for how in 2, 7: c.sync_file_range(f, long(4096), long(100), how)"
    record(*python(LIBC + code))
    log = strace([PMBENCH, "run", "a.fio"], arguments=["-e", "trace=sync_file_range"]).log
    calls = re.findall(r"4096, 100, (.*)\)", log.replace("SYNC_FILE_RANGE_", ""))
    assert calls == ["WRITE", "WAIT_BEFORE|WRITE|WAIT_AFTER"] and not gaps()


def test_a_file_that_is_renamed_while_it_is_written_stays_one():
    code = "f = open('d/a', NEW)\ndef work():\n  for i in range(5000): write(f, b'x')\n"
    code += "threading.Thread(target=work).start()\n"
    code += "for i in range(200): rename('d/a', 'd/b'); rename('d/b', 'd/a')"
    record(*python(code))
    assert lines() == [f"a write {i} 1" for i in range(5000)] and not gaps()


def test_hard_links_are_one_file():
    make_file("d/f", 10)
    os.link("d/f", "d/g")
    record("sh", "-c", "echo >>d/f; echo >>d/g")
    assert len({line.split()[0] for line in lines()}) == 1
    assert [line[2:] for line in lines()] == ["size 10 0", "write 10 1", "write 11 1"]


def with_strace(script):
    """The environment for a recording whose strace is a script, in which $real is the real one."""
    os.mkdir("bin")
    Path("bin/strace").write_text(f"#!/bin/sh\nreal={shutil.which('strace')}\n{script}\n")
    Path("bin/strace").chmod(0o755)
    return {"PATH": f"{Path('bin').resolve()}:{os.environ['PATH']}"}


def test_a_line_that_is_not_understood_is_a_gap():
    env = with_strace(
        '$real "$@" || exit; for word; do case $word in -o*) echo "what" >>${word#-o};; esac; done'
    )
    pmbench("record", "--output=a.fio", "--directory=d", "--", "sh", "-c", "echo >d/f", env=env)
    assert gaps() == ["unread-lines"]


def test_an_strace_without_the_newer_options_will_do():
    env = with_strace('case "$*" in *--seccomp*|*--pidns*) exit 1;; esac; exec $real "$@"')
    pmbench("record", "--output=a.fio", "--directory=d", "--", "sh", "-c", "echo >d/f", env=env)
    assert lines() == ["f write 0 1"] and not gaps()


def unshared(*options):
    """The start of a command that runs in namespaces of its own."""
    need("unshare")
    command = ["unshare", *["--map-root-user"] * bool(os.geteuid()), *options]
    if execute([*command, "true"]).status:
        pytest.skip("namespaces are not allowed here")
    return command


@pytest.mark.parametrize("freed", [False, True])
def test_a_temporary_directory_that_fills_is_a_failure(freed):
    record("sh", "-c", "echo >d/f")
    before = saved()
    os.mkdir("small")
    script = 'mount -t tmpfs -o size=512k none small && head -c 480k /dev/zero >small/x && "$@"'
    code = "f = open('d/f', NEW)\nfor i in range(3000): write(f, b'a')\n"
    code += "__import__('time').sleep(0.1); unlink('small/x'); write(f, b'a')" * freed
    command = [PMBENCH, "record", "--directory=d", "--output=a.fio", "--", *python(code)]
    outcome = execute([*unshared("-m"), "sh", "-c", script, "sh", *command], {"TMPDIR": "small"})
    outcome.expect(FAILED).says("incomplete.*TMPDIR.*full")
    assert saved() == before


KILL_STRACE = "kill(getppid(), 9); __import__('time').sleep(20)"
FAILURES = {
    "no read or write": "fsync(open('d/f', NEW))",
    "status 7": "write(open('d/f', NEW), b'new'); _exit(7)",
    "incomplete": "write(open('d/f', NEW), b'new'); " + KILL_STRACE,
    "a.2.iolog.extra is a pipe": "write(open('d/f', NEW), b'new'); mkfifo('a.2.iolog.extra')\n"
    "threading.Thread(target=lambda: write(open('d/g', NEW), b'a')).start()",
}


@pytest.mark.parametrize("cause", FAILURES)
def test_a_recording_that_fails_leaves_the_good_one(cause):
    record("sh", "-c", "echo >d/f")
    before = saved()
    record(*python(FAILURES[cause]), status=FAILED).says(cause)
    assert saved() == before


@pytest.mark.parametrize("name", ["a.fio", "a.1.iolog", "a.1.iolog.extra"])
def test_a_pipe_in_the_place_of_a_file_is_refused(name):
    os.mkfifo(name)
    record("touch", "ran", status=REFUSED)
    assert sorted(os.listdir()) == [name, "d"]


def test_a_recording_is_private_even_where_it_replaces_one_that_was_not():
    os.chmod("d", 0o700)
    for _ in range(2):
        record("sh", "-c", "echo >d/f")
        assert [os.stat(name).st_mode & 0o777 for name in saved()] == [0o600] * 3
        tool("chmod", "644", *saved())


def test_no_report_has_the_names_of_the_applications_files():
    record("sh", "-c", "echo >d/payroll")
    outputs = [f"--output=r.{end}" for end in ("html", "xml", "md", "json", "csv", "prom", "txt")]
    fault = ["-e", "trace=pwrite64", "-e", "inject=pwrite64:error=EIO"]
    for more, faults, cause in [
        (["--sweep.ioengine=psync,fsdax", "--optional=1"], (), "not DAX"),
        ([], fault, "Input/output error"),
    ]:
        strace([PMBENCH, "run", "a.fio", *outputs, *more], arguments=faults)
        assert cause in Path("r.html").read_text() and cause in Path("r.xml").read_text()
        assert [path for path in Path().glob("r.*") if "payroll" in path.read_text()] == []
    # An earlier release stored the names.
    stored = re.sub(r"(pmbench-\w+-)(\w{16})", r"\1payroll.\2", Path("r.json").read_text())
    Path("old.json").write_text(stored)
    assert "payroll" in stored
    assert "payroll" not in pmbench("report", "old.json", "--output-format=html").stdout


def test_a_commands_other_calls_do_not_stop_it():
    code = "from resource import *\nwrite(open('d/f', NEW), b'a')\n"
    code += "def stops(): return getrusage(RUSAGE_SELF).ru_nvcsw\n"
    code += "before = stops()\nfor i in range(2000): getppid()\nprint(stops() - before)"
    if execute(["strace", "--seccomp-bpf", "-V"]).status:
        pytest.skip("this strace has no --seccomp-bpf")
    assert int(record(*python(code)).stdout.split()[0]) < 100


@pytest.mark.parametrize(
    "more",
    [
        dict(ioengine="psync", rw="randrw", fdatasync=4, bsrange="4k-16k"),
        dict(ioengine="sync", rw="write", bs=2300, fsync=1),
        dict(ioengine="psync", rw="randwrite", numjobs=3, offset_increment="256k", thinktime=1000),
    ],
)
def test_a_fio_job_replays_as_itself_in_pmbench_and_in_fio(more):
    def by_thread(outcome):
        threads = {}
        for call in outcome.expect(0).calls:
            if re.search(r"(^|[-/])f(\.|$)", call.path):
                threads.setdefault(call.thread, []).append((call.name, call.size, call.offset))
        return sorted(calls for calls in threads.values() if len(calls) > 1)

    make_file("d/f", MIB)
    job = dict(filename="d/f", size="256k", **more)
    wanted = by_thread(strace(fio_command({**job, "ioengine": "psync"})))
    record(*fio_command(job))
    assert len(wanted) == more.get("numjobs", 1) and by_thread(trace("a.fio")) == wanted
    make_file("f", MIB)
    assert by_thread(strace(["fio", "a.fio"])) == wanted


def test_syncs_that_overlap_are_not_made_to_take_turns(disk):
    make_file("d/f", MIB)
    record(*fio_command(dict(filename="d/f", rw="write", fsync=1, numjobs=3)))
    assert "numjobs=3" in Path("a.fio").read_text() and "f serial 0 0" not in lines()


def test_direct_io_is_replayed_as_such(disk):
    make_file("d/f", MIB)
    record(*fio_command(dict(filename="d/f", direct=1, rw="write", sync="dsync")))
    assert {"direct=1", "sync=dsync"} <= set(Path("a.fio").read_text().split())
    code = (
        "write(open('d/f', O_RDWR | O_DIRECT), mmap.mmap(-1, 4096)); write(open('d/g', NEW), b'a')"
    )
    record(*python(code))
    log = strace([PMBENCH, "run", "a.fio"], arguments=["-e", "trace=openat"]).log
    assert set(re.findall(r"-(\w)\.\w+\".*O_DIRECT\b", log)) == {"f"}


@pytest.fixture
def writer(undo):
    child = subprocess.Popen(python(WRITER))
    undo.callback(child.wait)
    undo.callback(child.kill)
    wait_until(lambda: Path("d/log").exists() and Path("d/log").stat().st_size > 100)
    return child


def tracer_of(pid):
    return int(re.search(r"TracerPid:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


@pytest.mark.parametrize("ending", ["runtime", "SIGINT", "SIGTERM", "SIGHUP", "SIGKILL", "SIGSTOP"])
def test_an_attached_application_goes_on_whatever_happens(writer, ending, undo):
    command = [PMBENCH, "record", "--directory=d", "--output=a.fio", f"--pid={writer.pid}"]
    command += ["--runtime=1"] * (ending == "runtime")
    pipes = dict(stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    child = subprocess.Popen(command, env=environment(), start_new_session=True, **pipes)
    undo.callback(child.kill)

    def grows():
        size = Path("d/log").stat().st_size
        wait_until(lambda: Path("d/log").stat().st_size > size + 200)

    wait_until(lambda: tracer_of(writer.pid) or child.poll() is not None)
    if child.poll() == REFUSED:
        pytest.skip(f"attaching is not allowed here: {child.stderr.read()}")
    grows()
    if ending != "runtime":
        os.killpg(child.pid, getattr(signal, ending))
    if ending == "SIGSTOP":
        grows()
        child.kill()
    outcome = finish(child)
    wait_until(lambda: not tracer_of(writer.pid))
    grows()
    Path("stop").touch()
    assert writer.wait(10) == 0
    if ending not in ("SIGKILL", "SIGSTOP"):
        outcome.expect(DONE if ending == "runtime" else 128 + getattr(signal, ending))
        offsets = [int(line.split()[2]) for line in lines() if " write " in line]
        assert offsets[0] > 100 and offsets == list(range(offsets[0], offsets[-1] + 1, 10))
        assert run("a.fio").job["write"]["total_ios"] == len(offsets)


def test_the_runtime_ends_a_command():
    words = "--directory=d", "--output=a.fio", "--runtime=1"
    pmbench("record", *words, "--", *python("print(getpid(), flush=True)" + WRITER))
    size = Path("d/log").stat().st_size
    time.sleep(0.2)
    assert Path("d/log").stat().st_size == size and len(lines()) > 10


def is_alive(pid):
    return execute(["ps", "-ostat=", f"-p{pid}"]).stdout[:1] not in ("", "Z")


@pytest.mark.parametrize("ending", ["runtime", "SIGINT", "SIGKILL"])
def test_a_commands_children_are_ended_and_can_still_save_their_work(ending, undo):
    code = "import signal\nif fork(): wait()\nsetsid(); closerange(0, 3); f = open('d/f', NEW)\n"
    code += "def leave(*_): write(f, b' saved'); _exit(0)\n"
    code += "signal.signal(signal.SIGTERM, leave); write(f, b'%d' % getpid())\n"
    code += "__import__('time').sleep(30)"
    command = [PMBENCH, "record", "--directory=d", "--output=a.fio"]
    command += ["--runtime=1"] * (ending == "runtime") + ["--", *python(code)]
    child = subprocess.Popen(command, env=environment(), start_new_session=True)
    undo.callback(child.kill)
    wait_until(lambda: Path("d/f").exists() and Path("d/f").read_text())
    if ending == "SIGINT":
        os.killpg(child.pid, signal.SIGINT)
    elif ending == "SIGKILL":
        child.kill()
    child.wait(10)
    wait_until(lambda: not is_alive(Path("d/f").read_text().split()[0]), 3)
    assert Path("d/f").read_text().endswith(" saved")


def test_a_child_that_ignores_the_end_is_killed():
    script = "trap '' TERM; sleep 30 >&- 2>&- & echo $! >d/f"
    pmbench("record", "--directory=d", "--output=a.fio", "--runtime=0.5", "--", "sh", "-c", script)
    assert not is_alive(int(Path("d/f").read_text()))


def record_attached(undo, launcher, code, meanwhile=lambda pid: None, status=DONE):
    """The application runs its code up to go() by itself, and the rest while it is recorded."""
    go = "def go(): write(1, b'ready\\n'); read(0, 1)\n"
    pipes = dict(stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    app = subprocess.Popen([*launcher, *python(go + code)], stdin=subprocess.PIPE, **pipes)
    undo.callback(app.communicate)
    undo.callback(app.kill)
    assert app.stdout.readline() == "ready\n", app.stderr.read()
    family = [app.pid, *map(int, execute(["pgrep", f"-P{app.pid}"]).stdout.split())]
    command = [PMBENCH, "record", "--directory=d", "--output=a.fio", f"--pid={app.pid}"]
    child = subprocess.Popen(command, env=environment(), **pipes)
    undo.callback(child.kill)
    wait_until(lambda: all(map(tracer_of, family)) or child.poll() is not None)
    if child.poll() == REFUSED:
        pytest.skip(f"attaching is not allowed here: {child.stderr.read()}")
    meanwhile(app.pid)
    app.stdin.write("\n")
    app.stdin.flush()
    outcome = finish(child).expect(status)
    assert app.wait(10) == 0, app.stderr.read()
    return outcome


def test_a_process_in_a_pid_namespace_keeps_its_flags(undo):
    code = "open('d/f', NEW); f = open('d/f', NEW | O_DSYNC); go()\n"
    code += "for i in range(20):\n"
    code += "  if not fork(): __import__('time').sleep(0.005); write(f, b'a'); _exit(0)\n"
    code += "  wait()"
    record_attached(undo, unshared("-pf"), code)
    assert lines() == ["f flags 2 0"] + [f"f write {i} 1" for i in range(20)] and not gaps()


@pytest.mark.parametrize(
    "source, place", [("d", "v/sub"), ("d/sub", "v"), (".", "v/d/sub"), ("d/sub/f", "v/")]
)
def test_files_are_known_under_a_containers_names(source, place, undo):
    os.mkdir("d/sub")
    os.mkdir("v")
    make_file("d/sub/f", 10)
    Path("v/f").touch()
    # What the container has under the directory's own name is something else.
    mounts = f"mount --bind {source} {'v/f' if source.endswith('f') else 'v'}"
    mounts += ' && mount -t tmpfs none d && exec "$@"'
    code = f"f = open('{place}/f', O_WRONLY | O_APPEND | O_DSYNC); go(); write(f, b'a')\n"
    code += "write(open('d/f', NEW), b'other')\n"
    wanted = ["sub/f size 10 0", "sub/f flags 2 0", "sub/f write 10 1"]
    if not source.endswith("f"):
        code += f"chdir('{place}'); write(open('t', NEW), b'a'); rename('t', 'u')\n"
        code += "write(open('u', O_WRONLY | O_APPEND), b'b')"
        wanted += ["sub/t write 0 1", "sub/t write 1 1"]
    record_attached(undo, [*unshared("-m"), "sh", "-c", mounts, "sh"], code)
    assert lines() == wanted and not gaps()


def test_a_bind_mount_is_followed_unless_the_command_hides_it():
    os.mkdir("v")
    command = [PMBENCH, "record", "--directory=d", "--output=a.fio", "--", "sh", "-c", "echo >v/f"]
    tool(*unshared("-m"), "sh", "-c", 'mount --bind d v && "$@"', "sh", *command)
    assert lines() == ["f write 0 1"] and not gaps()
    record(*unshared("-m"), "sh", "-c", "echo >d/g; mount --bind d v; echo >v/f")
    assert gaps() == ["mounts"]


def test_a_descriptor_from_a_process_that_is_not_traced_is_a_gap(undo):
    def send(pid):
        with socket.socket(socket.AF_UNIX) as line, open("d/f", "w") as passed:
            line.connect("socket")
            socket.send_fds(line, [b"."], [passed.fileno()])

    code = "import socket; s = socket.socket(socket.AF_UNIX); s.bind('socket'); s.listen()\n"
    code += "g = open('d/g', NEW); go(); line = s.accept()[0]; close(g)\n"
    code += "assert socket.recv_fds(line, 1, 1)[1] == [g]; write(g, b'a')"
    record_attached(undo, [], code, send)
    assert lines() == ["f write 0 1"] and gaps() == ["open-flags"]


def test_a_child_that_strace_cannot_attach_to_is_a_gap(undo):
    code = "import time; f = open('d/f', NEW); r, w = pipe(); child = fork()\n"
    code += "if not child: c.ptrace(0, 0, 0, 0); write(w, b'.'); time.sleep(20); _exit(0)\n"
    code += "read(r, 1); go(); write(f, b'a'); time.sleep(0.5); kill(child, 9)"
    record_attached(undo, [], LIBC + code)
    assert gaps() == ["untraced-process"]


def test_an_attached_strace_that_dies_is_a_failure(undo):
    code = "go(); write(open('d/f', NEW), b'a'); import re, builtins\n"
    code += "status = builtins.open('/proc/self/status').read()\n"
    code += "kill(int(re.search('TracerPid:(.*)', status)[1]), 9)"
    record_attached(undo, [], code, status=FAILED).says("incomplete")
    assert os.listdir() == ["d"]


def test_a_command_that_fails_is_recorded_and_reported():
    record(*python("write(open('d/f', NEW), b'a'); _exit(7)"), status=FAILED).says("status 7")
    assert lines() == ["f write 0 1"] and gaps() == ["failed-command"]


def test_a_recording_replaces_only_an_earlier_one_of_its_own_name():
    names = ["x.mon", "x.tue", "a:b.fio", "a;b.fio", "\u0436 .fio", "\u0437 .fio", "global.fio"]
    for size, name in enumerate([*names, "x.mon"], 1):
        command = python(f"write(open('d/f', NEW), bytes({size}))")
        pmbench("record", "--directory=d", f"--output={name}", "--", *command)
    assert [run(name).job["write"]["io_bytes"] for name in names] == [8, 2, 3, 4, 5, 6, 7]
    for status in (FAILED, REFUSED):
        command = python("write(open('db', NEW), b'rows')")
        pmbench("record", "--output=db", "--", *command, status=status).says("would replace db")
        assert is_intact("db", b"rows")


def test_the_traces_of_a_renamed_job_file_are_kept():
    record(*python("write(open('d/f', NEW), bytes(7))"))
    os.rename("a.fio", "monday.fio")
    again = "--directory=d", "--", *python("write(open('d/f', NEW), bytes(9))")
    for name in ("a.fio", "a"):
        pmbench("record", f"--output={name}", *again, status=REFUSED).says("a.1.iolog")
    assert run("monday.fio").job["write"]["io_bytes"] == 7
    os.remove("a.1.iolog")
    pmbench("record", "--output=a.fio", *again)
    assert run("a.fio").job["write"]["io_bytes"] == 9


def test_a_recording_through_a_link_replaces_the_one_that_it_leads_to():
    os.mkdir("real")
    for size, name in ((2, "real/s.fio"), (12, "s.fio")):
        command = python(f"write(open('d/f', NEW), bytes({size}))")
        pmbench("record", "--directory=d", f"--output={name}", "--", *command)
        if size == 2:
            os.symlink(name, "s.fio")
    assert [run(name).job["write"]["io_bytes"] for name in ("real/s.fio", "s.fio")] == [12, 12]


def test_mistakes_are_refused_before_anything_runs():
    touch = "--", "touch", "ran"
    for words, cause in [
        (["--output=a.fio"], "nothing to record"),
        (touch, "--output"),
        (["--output=a.fio", "--pid=1", *touch], "both"),
        (["--output=a.fio", "--pid=postgres"], "no process"),
        (["--output=a.fio", "--directory=absent", *touch], "absent"),
        (["--output=absent/a.fio", *touch], "absent"),
        (["--output=a.fio", "--runtime=soon", *touch], "runtime"),
        (["--output=a.fio", "--", "./absent"], "command's name"),
    ]:
        pmbench("record", *words, status=REFUSED).says(cause)
    pmbench("record", "--output=a.fio", *touch, status=REFUSED, env={"PATH": ""}).says("install")
    data = make_file("a.1.iolog", 100)
    pmbench("record", "--output=a.fio", *touch, status=REFUSED).says("no trace")
    assert is_intact("a.1.iolog", data) and sorted(os.listdir()) == ["a.1.iolog", "d"]
