"""Fails each allocation and each system call of a small run in turn.

A seeded sample runs by default; PMBENCH_EXHAUSTIVE=1 runs them all.
"""

import json
import os
import random
import re
import subprocess
import tempfile
from collections import Counter, namedtuple
from pathlib import Path

import pytest

from support import DONE, FAILED, KIB, PMBENCH, REFUSED, environment, finish, need, tool

pytestmark = pytest.mark.skipif(
    bool(os.environ.get("PMBENCH_SANITIZE")), reason="a sanitizer brings its own allocator"
)

ENGINES = ["psync", "fsdax"]
BLOCKS, BLOCK_BYTES = 4, 4 * KIB
COMMAND = [PMBENCH, "run", "--sweep.ioengine=" + ",".join(ENGINES), "--emulate=1", "--rw=write"]
COMMAND += [f"--bs={BLOCK_BYTES}", f"--size={BLOCKS * BLOCK_BYTES}", "--filename=f", "--unlink=1"]
COMMAND += ["--output=r.json"]
SAMPLE = 40

SHIMS_CALLS = {"pselect6", "select", "writev", "link", "linkat", "restart_syscall"}
# The kernel does not fail these when their arguments are valid, and libc relies on that.
INFALLIBLE = {"exit", "exit_group", "futex", "rseq", "set_robust_list", "brk", "getpid", "gettid"}
INFALLIBLE |= {"getuid", "geteuid", "rt_sigprocmask", "rt_sigreturn", "clock_gettime", "getrusage"}
INFALLIBLE |= {"munmap"}
ERRORS = {"mmap": "ENOMEM", "mprotect": "ENOMEM", "madvise": "ENOMEM", "clone3": "EAGAIN"}
# When these fail to allocate, libc's setenv() and json-c each lose a block of their own.
LEAKY_LIBRARIES = {"tsearch", "__tsearch", "lh_table_new"}
KNOWN_DEFECTS = {
    r"cpuinfo.*: leak": "with no CPU features known, libpmem2 copies, and it leaks a block",
}

Counts = namedtuple("Counts", "allocations live_blocks syncs victim")


@pytest.fixture(scope="module")
def shim(tmp_path_factory):
    library = tmp_path_factory.mktemp("shim") / "failing_alloc.so"
    tool("cc", "-shared", "-fPIC", "-o", library, Path(__file__).with_name("failing_alloc.c"))
    return library


def sample(faults):
    if os.environ.get("PMBENCH_EXHAUSTIVE"):
        return faults
    return random.Random(1).sample(faults, min(SAMPLE, len(faults)))


def attempt(shim, allocation=0, strace=()):
    """Run in a new directory, with one allocation failing or with strace attached at main()."""
    place = Path(tempfile.mkdtemp(dir=Path.cwd()))
    env = {"LD_PRELOAD": shim, "FAIL_ALLOCATION": allocation}
    if strace:
        env["WAIT_FOR_TRACER"] = 1
    pipe, log = subprocess.PIPE, ""
    streams = {"stdin": pipe, "stdout": pipe, "stderr": pipe, "text": True, "errors": "replace"}
    with subprocess.Popen(COMMAND, cwd=place, env=environment(env), **streams) as child:
        try:
            if strace:
                child.stdout.readline()
                command = ["strace", "-fy", "-o", f"{place}.log", "-p", str(child.pid), *strace]
                tracer = subprocess.Popen(command, stderr=pipe, text=True)
                greeting = tracer.stderr.readline()
                if "attached" not in greeting:
                    tracer.communicate()
                    pytest.skip(f"strace cannot attach here: {greeting}")
            outcome = finish(child, timeout_s=20)
        finally:
            child.kill()
    if strace:
        tracer.communicate()
        log = Path(f"{place}.log").read_text()
    found = re.search(r"^shim: (\d+) (-?\d+) (\d+) (.*)", outcome.stdout, re.M)
    outcome.counts = Counts(*map(int, found.groups()[:3]), found[4]) if found else None
    outcome.place, outcome.log = place, log
    return outcome


def saved_engines(path):
    """The engines of the finished points in a result or a journal, whose counts must be right."""
    if path.suffix == ".journal":
        # The other lines are heads, and what follows the last newline is torn.
        jobs = [json.loads(x) for x in path.read_text().split("\n")[:-1] if '"jobname"' in x]
    else:
        jobs = json.loads(path.read_text())["jobs"]
    whole = [job for job in jobs if not job["error"] and not job["pmbench"]["partial"]]
    for job in whole:
        figures = job["write"]
        assert figures["total_ios"] == figures["lat_ns"]["N"] == BLOCKS, "wrong count"
        assert figures["io_bytes"] == BLOCKS * BLOCK_BYTES, "wrong bytes"
    return [job["pmbench"]["engine"] for job in whole]


def shape(outcome):
    """Every key in the result with the type of its value, apart from what varies by run."""

    def walk(value, path):
        yield path, type(value)
        if isinstance(value, dict | list):
            for key, child in value.items() if isinstance(value, dict) else enumerate(value):
                if key not in ("warnings", "nodes", "series", "histogram"):
                    yield from walk(child, f"{path}/{key}")

    return dict(walk(json.loads((outcome.place / "r.json").read_text()), ""))


def check(outcome, clean, may_litter):
    result = outcome.place / "r.json"
    if outcome.status < 0 and result.exists():
        assert '"medium": null' not in result.read_text(), "crash with no medium"
    assert outcome.status in (DONE, FAILED, REFUSED) and outcome.counts, "crash"
    assert outcome.status == DONE or outcome.stderr.strip(), "no message"
    witness = outcome.place / "witness.journal"
    names = set(os.listdir(outcome.place)) - {witness.name}
    saved = [saved_engines(outcome.place / name) for name in names & {"r.json", "r.json.journal"}]
    finished = len(saved_engines(witness)) if witness.exists() else 0
    # The head takes one sync, a point two, and a point that fails may take another.
    finished = max(finished, (outcome.counts.syncs - 1) // 2)
    assert max(map(len, saved), default=0) >= finished, "a finished point is lost"
    if outcome.status == DONE:
        assert "r.json" in names, "no result"
        assert saved_engines(outcome.place / "r.json") == ENGINES, "a point is missing"
        missing = shape(clean).keys() - shape(outcome).keys()
        assert not missing, f"the result lacks {min(missing)}"
    allowed = {"r.json"} if outcome.status == DONE else {"r.json", "r.json.journal"}
    assert may_litter or names <= allowed, f"left {sorted(names - allowed)}"
    excused = outcome.counts.victim in LEAKY_LIBRARIES
    assert outcome.counts.live_blocks <= clean.counts.live_blocks + excused, "leak"


def defect(fault, outcome, clean, may_litter=False):
    try:
        check(outcome, clean, may_litter)
    except (AssertionError, KeyError, ValueError) as error:
        cause = str(error).splitlines()[0]
        return [f"{fault}: {cause} (exit {outcome.status}, {outcome.stderr[:120]!r})"]
    return []


def judge(defects):
    """Fail on any new defect, and only then excuse the known ones."""
    new = [text for text in defects if not re.search("|".join(KNOWN_DEFECTS), text)]
    assert not new, "\n".join(["", *new])
    if defects:
        reasons = [why for sign, why in KNOWN_DEFECTS.items() if re.search(sign, str(defects))]
        pytest.xfail("; ".join(reasons))


def test_a_failed_allocation(shim, memory_directory, monkeypatch):
    monkeypatch.chdir(memory_directory)
    clean = attempt(shim).expect(DONE)
    check(clean, clean, may_litter=False)
    defects, statuses = [], set()
    for number in sample(range(1, clean.counts.allocations + 1)):
        outcome = attempt(shim, allocation=number)
        statuses.add(outcome.status)
        defects += defect(f"allocation {number}", outcome, clean)
    assert statuses != {DONE}, "the shim failed nothing"
    judge(defects)


def test_a_failed_system_call(shim):
    need("strace")
    clean = attempt(shim, strace=["-e", "trace=all"]).expect(DONE)
    # strace numbers the calls of each thread apart, so one fault may strike several threads.
    made = Counter(re.findall(r"^(\d+) +(\w+)\(", clean.log, re.M))
    faults = {
        (name, number)
        for (_, name), count in made.items()
        if name not in INFALLIBLE | SHIMS_CALLS
        for number in range(1, count + 1)
    }
    defects, statuses = [], set()
    # Most calls only read sysfs, so the sample gets the last call of each name too.
    for name, number in sorted({*sample(sorted(faults)), *dict(sorted(faults)).items()}):
        fault = f"inject={name}:error={ERRORS.get(name, 'EIO')}:when={number}"
        outcome = attempt(shim, strace=["-e", f"trace={name}", "-e", fault])
        statuses.add(outcome.status)
        struck = re.findall(r"^\d+ +(.{,80}).*INJECTED", outcome.log, re.M)[-1:]
        may_litter = name == "unlink" or "cannot delete" in outcome.stderr
        defects += defect(f"{fault} {struck}", outcome, clean, may_litter)
    assert statuses != {DONE}, "strace failed nothing"
    judge(defects)
