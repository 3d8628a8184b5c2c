"""Fixtures for the command-line and guest tests. Each cleans up what it made."""

import contextlib
import os
import shutil
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")
from support import CACHE, MIB, execute, make_file, missing, need, need_engine, tool  # noqa: E402

# The last has the programs that scripts/deps unpacks, because their packages would start services.
os.environ["PATH"] += f":/usr/sbin:/sbin:{CACHE}/bin"

ENGINES = {
    "psync": {},
    "direct": {},
    "mmap": {},
    "fsdax": dict(emulate=1),
    "libpmem": dict(emulate=1, direct=1, sync=1),
}


@pytest.fixture(autouse=True)
def directory(monkeypatch):
    """Every test starts in an empty directory, under /var/tmp because /tmp is often a tmpfs."""
    with tempfile.TemporaryDirectory(prefix="pmbench-test-", dir="/var/tmp") as name:
        monkeypatch.chdir(name)
        yield Path(name)


@pytest.fixture
def memory_directory():
    with tempfile.TemporaryDirectory(prefix="pmbench-test-", dir="/dev/shm") as name:
        yield Path(name)


@pytest.fixture
def disk(directory):
    """Skips the test unless its directory is on a filesystem with real direct I/O."""
    kind = tool("stat", "-f", "-c", "%T", directory).strip()
    if kind not in ("ext2/ext3", "xfs", "btrfs", "overlayfs"):
        pytest.skip(f"{directory} is on {kind}, which may lack direct I/O")


@pytest.fixture(params=ENGINES)
def engine(request):
    """The options for each engine that works on an ordinary file."""
    need_engine(request.param)
    if request.param == "direct":
        request.getfixturevalue("disk")
    return {"ioengine": request.param, **ENGINES[request.param]}


@pytest.fixture
def undo(directory):
    """Runs clean-ups in reverse order, before the test's directory goes."""
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def postgresql(directory, monkeypatch):
    """The directory of PostgreSQL's programs, where any user can run them."""
    root, unpacked = Path("/"), CACHE / "package-postgresql"
    servers = "usr/lib/postgresql/*/bin/postgres"
    if any(unpacked.glob(servers)):
        # The server refuses to run as root, and no other user can enter root's cache.
        unused = shutil.ignore_patterns("bitcode", "doc", "locale", "man", "libLLVM*", "libz3*")
        root = shutil.copytree(unpacked, directory / "postgresql", symlinks=True, ignore=unused)
        libraries = [*root.glob("usr/lib/*-linux-gnu"), *root.glob("lib/*-linux-gnu")]
        monkeypatch.setenv("LD_LIBRARY_PATH", ":".join(map(str, libraries)))
    server = max(root.glob(servers), default=None)
    if not server:
        missing("PostgreSQL")
    return server.parent


def privileged(*command):
    """Run a command that needs root, or skip the test. In the guest it has to work."""
    if "PMBENCH_GUEST" in os.environ:
        return tool(*command)
    if os.geteuid() != 0:
        pytest.skip(f"{command[0]} needs root")
    need(command[0])
    outcome = execute(command)
    if outcome.status != 0:
        pytest.skip(f"{command[0]} does not work here: {outcome.stderr.strip()}")
    return outcome.stdout


@pytest.fixture
def loop_device(undo):
    """Makes a loop device full of random bytes."""

    def make(size=16 * MIB, sector_bytes=512):
        make_file("loop.img", size)
        device = privileged("losetup", "-f", "--show", "-b", sector_bytes, "loop.img").strip()
        undo.callback(tool, "losetup", "-d", device)
        return device

    return make


@pytest.fixture
def mount(directory, undo):
    """Mounts a filesystem on a new directory, given mount's other arguments."""

    def make(*arguments):
        point = Path(tempfile.mkdtemp(prefix="mount-", dir=directory))
        privileged("mount", *arguments, point)
        undo.callback(tool, "umount", point)
        return point

    return make
