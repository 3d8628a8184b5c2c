"""Runs pmbench for the tests, and watches it with independent tools.

Keyword arguments become job options: run(bs="4k") passes --bs=4k.
"""

import contextlib
import ctypes
import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections import namedtuple
from pathlib import Path

import pytest

KIB = 1 << 10
MIB = 1 << 20
ROOT = Path(__file__).resolve().parent.parent
PMBENCH = str(Path(os.environ.get("PMBENCH", ROOT / "build/pmbench")).resolve())
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "pmbench")
CPUS = sorted(os.sched_getaffinity(0))
TIMEOUT_S = 240

DONE, FAILED, REFUSED, CHECK_FAILED = 0, 1, 2, 3
DESTROY = "--destroy-data"

XXH64 = ctypes.CDLL("libxxhash.so.0").XXH64
XXH64.argtypes = ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64
XXH64.restype = ctypes.c_uint64

Call = namedtuple("Call", "thread name path size offset")


class Outcome:
    """What a finished command left: its status, its two streams and perhaps its system calls."""

    def __init__(self, command, status, stdout, stderr):
        self.command, self.status, self.stdout, self.stderr = command, status, stdout, stderr
        self.calls = []

    def __repr__(self):
        return f"{' '.join(self.command)}\nexit {self.status}\n{self.stderr}{self.stdout[:1500]}"

    @property
    def json(self):
        return json.loads(self.stdout)

    @property
    def jobs(self):
        return self.json["jobs"]

    @property
    def job(self):
        (job,) = self.jobs
        return job

    @property
    def facts(self):
        return self.job["pmbench"]

    @property
    def warnings(self):
        """The warnings of all jobs, by id."""
        return {w["id"]: w for job in self.jobs for w in job["pmbench"]["warnings"]}

    def expect(self, status):
        allowed = status if isinstance(status, tuple) else (status,)
        assert self.status in allowed, f"expected exit {status} from {self!r}"
        return self

    def says(self, *patterns):
        """Assert that standard error matches each regular expression, in any letter case."""
        for pattern in patterns:
            assert re.search(pattern, self.stderr, re.I), f"no {pattern!r} in {self!r}"
        return self

    def named(self, *names):
        return [call for call in self.calls if call.name in names]

    def offsets(self, name):
        return [call.offset for call in self.named(name)]


def size_pattern(size):
    """A regular expression for a size, in bytes or in the largest unit that divides it."""
    unit, letter = (MIB, "M") if size % MIB == 0 else (KIB, "K")
    return rf"\b({size}\b|{size // unit}(\.0+)? ?{letter})"


def environment(extra=None):
    variables = {key: value for key, value in os.environ.items() if not key.startswith("PMEM")}
    # A sanitizer's report must not pass for one of pmbench's own exit statuses.
    for sanitizer in ("ASAN", "UBSAN", "TSAN"):
        variables[f"{sanitizer}_OPTIONS"] = "exitcode=99"
    # Open MPI refuses root, and more ranks than cores.
    variables.update(OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1")
    variables.update(OMPI_MCA_rmaps_base_oversubscribe="1")
    return {**variables, **{key: str(value) for key, value in (extra or {}).items()}}


def flags(options):
    return [f"--{key}={value}" for key, value in options.items()]


def execute(command, env=None):
    command = [str(word) for word in command]
    done = subprocess.run(
        command,
        env=environment(env),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=TIMEOUT_S,
    )
    return Outcome(command, done.returncode, done.stdout, done.stderr)


def missing(what):
    """Skip a test that lacks a tool. In CI, which has to install them all, fail it."""
    reason = f"{what} is not installed; scripts/deps test gets it where it can"
    if os.environ.get("PMBENCH_CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def need(program):
    if not shutil.which(program):
        missing(program)


def tool(*command):
    """Run a helper program, which has to succeed, and return its output."""
    need(command[0])
    return execute(command).expect(0).stdout


def pmbench(*args, status=DONE, env=None):
    return execute([PMBENCH, *args], env).expect(status)


def assert_capture_agrees():
    """A capture of this machine has to show all that the machine itself does."""
    Path("capture.txt").write_text(execute([ROOT / "scripts/capture-machine"]).expect(0).stdout)
    live, captured = (
        pmbench("probe", *more, "--output-format=json").json
        for more in ([], ["--sysroot=capture.txt"])
    )
    for found in (live, captured):
        del found["timer"], found["cpu"]["allowed"], found["settings"]["prefetchers"]
    assert captured == live


def engines():
    """Those that this build can run."""
    built = re.search("engines: (.*)", pmbench("--version").stdout)[1].split()
    # ThreadSanitizer crashes in the threads that the C library starts for POSIX AIO.
    crashes = ["posixaio"] * (os.environ.get("PMBENCH_SANITIZE") == "thread")
    return [name for name in built if name not in crashes]


def need_engine(name):
    if name not in engines():
        pytest.skip(f"this build cannot run ioengine={name}")


def need_mpi():
    need_engine("mpiio")


def mpirun(ranks):
    need_mpi()
    need("mpirun")
    return ["mpirun", "-n", ranks]


def run_command(args, options):
    return [PMBENCH, "run", *map(str, args), *flags(options), "--output-format=json"]


def run(*args, status=DONE, env=None, under=(), **options):
    """`pmbench run` with JSON output; `under` is a launcher such as taskset."""
    return execute([*under, *run_command(args, options)], env).expect(status)


def refused(*args, **options):
    return run(*args, status=REFUSED, **options)


def name_replayed_files(log):
    """A replay's files are named by hashes. This puts in what the traces here call them."""
    text = log.read_text()
    if not re.search(r"pmbench-[\w-]+-\w{16}\b", text):
        return
    files = (path.read_bytes() for path in Path().rglob("*") if path.is_file())
    lines = (line for data in files if data.startswith(b"fio ") for line in data.splitlines())
    for name in {word for line in lines for word in line.split()[:2] if not word.isdigit()}:
        hashed = f"{XXH64(name, len(name), 0):016x}"
        text = text.replace(f"-{hashed}", f"-{os.path.basename(name.decode())}.{hashed}")
    log.write_text(text)


def parse_calls(log, directory):
    pattern = rf'^(\w+)\(\d+<{re.escape(directory)}/([^>]*)>(?:, ""\.*, (\d+), (\d+))?\)'
    for name, path, size, offset in re.findall(pattern, log.read_text(), re.M):
        path = re.sub(r"pmbench-scratch\.\w+/", "", path)
        yield Call(log.suffix, name, path, int(size or 0), int(offset or 0))


def by_birth(logs):
    """Sorts strace's files by their threads' numbers, which start again at the kernel's limit."""
    limit = int(Path("/proc/sys/kernel/pid_max").read_text())
    numbers = {log: int(log.suffix[1:]) for log in logs}
    middle = min(numbers.values(), default=0)
    return sorted(numbers, key=lambda log: (numbers[log] - middle + limit // 2) % limit)


def strace(command, env=None, arguments=("-e", "trace=pread64,pwrite64,fsync,fdatasync")):
    """Record each thread's calls, in order, on files under the current directory."""
    need("strace")
    # The leak checker itself needs ptrace.
    env = {**(env or {}), "ASAN_OPTIONS": "exitcode=99:detect_leaks=0"}
    # The filter halves the cost of a short run, but not every kind of injection works with it.
    if not any("inject" in str(word) for word in arguments):
        arguments = ["--seccomp-bpf", *arguments]
    with tempfile.TemporaryDirectory() as logs:
        outcome = execute(["strace", "-ffy", "-s0", f"-o{logs}/log", *arguments, *command], env)
        files = by_birth(Path(logs).iterdir())
        for log in files:
            name_replayed_files(log)
        outcome.calls = [call for log in files for call in parse_calls(log, os.getcwd())]
        outcome.logs = [log.read_text() for log in files]
        outcome.log = "".join(outcome.logs)
    return outcome


def trace(*args, env=None, **options):
    return strace(run_command(args, options), env).expect(DONE)


def open_flags(path, **options):
    """The flags of each successful opening of `path` during a run."""
    command = run_command([], {"filename": path, **options})
    log = strace(command, arguments=["-e", "trace=open,openat"]).expect(DONE).log
    found = re.findall(rf"(O_[\w|]+).*= \d+<{re.escape(str(Path(path).resolve()))}>", log)
    return [set(names.split("|")) for names in found]


def inject(calls, fault, path=None, **options):
    """Run with strace making system calls fail: those on `path` only, if it is given."""
    arguments = ["-e", f"trace={calls}", "-e", f"inject={calls}:{fault}"]
    if path:
        arguments += ["-P", Path(path).resolve()]
    return strace(run_command([], options), arguments=arguments)


def fio_command(options):
    need("fio")
    return ["fio", "--name=job", "--thread", *flags(options), "--output-format=json"]


def make_file(path, size):
    """Write a file of random bytes, and return them."""
    data = os.urandom(size)
    Path(path).write_bytes(data)
    return data


def job_file(text, path="job.fio"):
    Path(path).write_text("\n".join(text.split()) + "\n")
    return path


def content(path, size=-1):
    with open(path, "rb") as stream:
        return stream.read(size)


def changed_blocks(before, after, block_bytes):
    assert len(after) == len(before), "the size changed"
    starts = range(0, len(before), block_bytes)
    return [at for at in starts if before[at : at + block_bytes] != after[at : at + block_bytes]]


def is_intact(path, data):
    return content(path) == data


def wait_until(condition, timeout_s=30):
    deadline = time.monotonic() + timeout_s
    while not condition():
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.01)


@contextlib.contextmanager
def writing(path, *args, **options):
    """Start a long write job on a new 1 MiB file, and yield once its writes are landing."""
    before = make_file(path, MIB)
    options = {"filename": path, "rw": "write", "time_based": 1, "runtime": 50, **options}
    command = [PMBENCH, "run", *args, *flags(options)]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, env=environment(), stdout=pipe, stderr=pipe, text=True) as child:
        try:
            deadline = time.monotonic() + 20
            while is_intact(path, before):
                assert child.poll() is None, child.stderr.read()
                assert time.monotonic() < deadline, "the job never wrote"
                time.sleep(0.01)
            time.sleep(0.1)
            yield child
        finally:
            child.kill()


def finish(child, timeout_s=10):
    stdout, stderr = child.communicate(timeout=timeout_s)
    return Outcome(child.args, child.returncode, stdout, stderr)
