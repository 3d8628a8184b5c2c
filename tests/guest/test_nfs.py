# guests: memmap,mpi
"""The HPC configs on two ranks over NFS 4.2, with the server on the guest's own loopback."""

import os
from pathlib import Path

import pytest

from support import KIB, MIB, ROOT, mpirun, run, tool

SECTOR = 4 * KIB
HEADER = 24 * MIB
# Each config's options, and the bytes that two ranks read at each of its points.
CONFIGS = {
    "ior": (dict(size="256k", segments=2), [MIB] * 3),
    "hacc-io": (dict(particles=2048), [2 * (HEADER + 38 * 2048)]),
    "mpi-io-test": ({"sweep.bs": "64k,256k", "segments": 2}, [256 * KIB, MIB]),
}


@pytest.fixture(scope="module")
def export(only_in_the_guest, tmp_path_factory):
    """Serves a directory until the guest powers off."""
    path = tmp_path_factory.mktemp("export")
    state = Path("/var/lib/nfs")
    (state / "v4recovery").mkdir(parents=True, exist_ok=True)
    (state / "etab").write_text("")
    (state / "rmtab").write_text("")
    tool("mount", "-t", "tmpfs", "tmpfs", path)
    tool("modprobe", "-a", "nfsd", "nfsv4")
    tool("mount", "-t", "nfsd", "nfsd", "/proc/fs/nfsd")
    options = "rw,fsid=0,no_root_squash,no_subtree_check,insecure"
    tool("exportfs", "-i", "-o", options, f"127.0.0.1:{path}")
    tool("rpc.mountd", "-N", 3)
    tool("rpc.nfsd", "-N", 3, "-H", "127.0.0.1", 2)
    # No client has state to reclaim, and until the grace period ends no file can be opened.
    Path("/proc/fs/nfsd/v4_end_grace").write_text("Y\n")
    return path


@pytest.fixture
def nfs(export, mount):
    return mount("-it", "nfs4", "-o", "vers=4.2,addr=127.0.0.1,clientaddr=127.0.0.1", "127.0.0.1:/")


def server_bytes():
    """What the server has read and written so far."""
    lines = Path("/proc/net/rpc/nfsd").read_text().splitlines()
    counts = next(line.split()[1:] for line in lines if line.startswith("io "))
    return [int(count) for count in counts]


def run_config(name, nfs, **more):
    """Returns the write jobs, the read jobs, and the bytes that the server read and wrote."""
    options = dict(directory=nfs, **CONFIGS[name][0], **more)
    before = server_bytes()
    jobs = run(ROOT / f"configs/{name}.ini", under=mpirun(2), **options).jobs
    served = [now - then for now, then in zip(server_bytes(), before)]
    writes, reads = ([job for job in jobs if job[way]["io_bytes"]] for way in ("write", "read"))
    return writes, reads, *served


def warns_of_the_clients_cache(job):
    return any("cache of the client" in w["message"] for w in job["pmbench"]["warnings"])


@pytest.mark.parametrize("name", CONFIGS)
def test_a_config_runs_and_verifies(name, nfs, export):
    sizes = CONFIGS[name][1]
    writes, reads, _, server_wrote = run_config(name, nfs, verify="xxhash")

    assert [job["write"]["io_bytes"] for job in writes] == sizes
    assert [job["read"]["io_bytes"] for job in reads] == sizes
    assert [job["pmbench"]["good_sectors"] for job in reads] == [size // SECTOR for size in sizes]
    assert server_wrote >= sum(sizes)
    assert {job["pmbench"]["medium"] for job in writes + reads} == {"nfs"}
    # Both ranks share one client, so ior.ini's read_shift does not get round its cache.
    assert all(map(warns_of_the_clients_cache, reads))
    assert not any(map(warns_of_the_clients_cache, writes))
    assert not os.listdir(export)


def test_invalidate_sends_the_reads_to_the_server(nfs):
    # Without verify, whose own pass would read from the server too.
    _, reads, server_read, _ = run_config("ior", nfs, invalidate=1)
    assert server_read >= sum(job["read"]["io_bytes"] for job in reads) == 3 * MIB
    assert not any(map(warns_of_the_clients_cache, reads))
