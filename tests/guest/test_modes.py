# guests: nvdimm memmap
"""Each mode on the kernel's real drivers. Region 0 is fsdax; region 1 is sector, then devdax."""

import mmap
import os

import pytest

from support import (
    DESTROY,
    KIB,
    MIB,
    changed_blocks,
    content,
    job_file,
    make_file,
    refused,
    run,
    size_pattern,
    trace,
)

WRITE = dict(rw="randwrite", offset="2m", size="256k")
WRITTEN = list(range(2 * MIB, 2 * MIB + 256 * KIB, 512))


def map_device(device):
    with open(device, "r+b", buffering=0) as stream:
        return mmap.mmap(stream.fileno(), 4 * MIB)


@pytest.mark.parametrize("ioengine", ["fsdax", "libpmem"])
def test_dax_engines_on_a_dax_mount(namespace, filesystem, ioengine):
    path = filesystem(namespace("fsdax"), "dax") / "f"
    before = make_file(path, 4 * MIB)
    options = dict(direct=1, sync=1) if ioengine == "libpmem" else {}
    outcome = run(ioengine=ioengine, filename=path, **options, **WRITE)
    assert changed_blocks(before, content(path), 512) == WRITTEN
    assert (outcome.facts["dax"], outcome.facts["namespace_mode"]) == (True, "fsdax")
    assert outcome.facts["emulated"], "a guest's pmem is DRAM"
    assert "not-durable" not in outcome.warnings


def test_a_new_file_gets_large_pages(namespace, filesystem):
    point = filesystem(namespace("fsdax"), "dax")
    outcome = run(ioengine="fsdax", directory=point, rw="read", bs="64k", size="16m")
    assert outcome.facts["page_size"] == 2 * MIB
    assert not {"small-pages", "unwritten"} & set(outcome.warnings)
    assert run(ioengine="psync", directory=point, size="64k").facts["dax"]


def test_a_job_does_not_sync_what_the_one_before_mapped(namespace, filesystem):
    path = filesystem(namespace("fsdax"), "dax").relative_to(os.getcwd()) / "f"
    jobs = job_file("[a] ioengine=fsdax [b] stonewall ioengine=psync fdatasync=1 number_ios=1")
    calls = trace(jobs, filename=path, rw="write", size="2m").calls
    first_write = next(call for call in calls if (call.name, call.size) == ("pwrite64", 4096))
    own = [call.name for call in calls if call.thread == first_write.thread]
    assert own == ["fsync", "pwrite64", "fdatasync"]


def test_direct_io_on_a_dax_mount_needs_no_alignment(namespace, filesystem):
    point = filesystem(namespace("fsdax"), "dax")
    for _ in ("new", "existing"):
        assert run(directory=point, direct=1, bs=32, size="4k").job["read"]["total_ios"] == 128


def test_cold_reads_of_a_pmem_block_device_are_not_called_cached(namespace):
    def cached(**more):
        warning = run(filename=namespace("fsdax"), size="1m", **more).warnings["cache-resident"]
        return "page cache" in warning["message"]

    assert not cached(loops=2) and cached(rw="randread", norandommap=1, io_size="8m")


def test_a_mount_without_dax_and_a_mounted_device_are_refused(namespace, filesystem):
    device = namespace("fsdax")
    point = filesystem(device, "defaults")
    refused(ioengine="fsdax", directory=point, size="2m").says("DAX", "mount")
    refused(DESTROY, ioengine="direct", filename=device, **WRITE).says("mounted")
    assert not os.listdir(point)


@pytest.mark.parametrize("ioengine", ["btt", "devdax", "fsdax"])
def test_an_fsdax_block_device_is_the_wrong_target(namespace, ioengine):
    device = namespace("fsdax")
    before = content(device, 4 * MIB)
    refused(DESTROY, ioengine=ioengine, filename=device, **WRITE).says(ioengine, device)
    assert not changed_blocks(before, content(device, 4 * MIB), 512)


def test_btt_on_a_sector_device(namespace):
    device = namespace("sector", 1)
    before = content(device, 4 * MIB)
    refused(ioengine="btt", filename=device, **WRITE).says(DESTROY)
    outcome = run(DESTROY, ioengine="btt", filename=device, **WRITE)
    assert changed_blocks(before, content(device, 4 * MIB), 512) == WRITTEN
    assert (outcome.facts["dax"], outcome.facts["namespace_mode"]) == (False, "sector")
    assert "O_DIRECT" in outcome.facts["method"]


@pytest.mark.parametrize("direct, mode", [(0, "sector-cached"), (1, "sector-direct")])
def test_every_engine_of_plain_calls_has_the_mode_of_its_stack(namespace, direct, mode):
    engines = "--sweep.ioengine=psync,pvsync2,posixaio,mmap"
    jobs = run(engines, filename=namespace("sector", 1), size="64k", direct=direct).jobs
    assert [job["pmbench"]["mode"] for job in jobs] == [mode, mode, mode, None]


def test_btt_refuses_less_than_a_sector(namespace):
    outcome = refused(ioengine="btt", filename=namespace("sector", 1), bs=512, size="1m")
    outcome.says(r"\b512\b", size_pattern(4096))


def test_a_filesystem_on_btt_suits_btt_and_not_fsdax(namespace, filesystem):
    # XFS accepts the dax option here and goes on without DAX.
    point = filesystem(namespace("sector", 1), "dax")
    refused(ioengine="fsdax", directory=point, size="2m").says("DAX")
    assert run(ioengine="btt", directory=point, size="256k").facts["namespace_mode"] == "sector"


def test_devdax_on_a_dax_device(namespace):
    device = namespace("devdax", 1)
    with map_device(device) as media:
        media[:] = before = os.urandom(4 * MIB)
    refused(ioengine="devdax", filename=device, **WRITE).says(DESTROY)
    outcome = run(DESTROY, ioengine="devdax", filename=device, **WRITE)
    with map_device(device) as media:
        assert changed_blocks(before, media[:], 512) == WRITTEN
    assert (outcome.facts["dax"], outcome.facts["namespace_mode"]) == (True, "devdax")


def test_devdax_takes_an_unaligned_size_and_direct(namespace):
    outcome = run(ioengine="dev-dax", filename=namespace("devdax", 1), size="5m", direct=1)
    assert outcome.job["read"]["io_bytes"] == 5 * MIB


def test_a_dax_device_that_another_process_maps_is_refused(namespace):
    device = namespace("devdax", 1)
    with map_device(device):
        refused(DESTROY, ioengine="devdax", filename=device, **WRITE).says("mapped|in use")


@pytest.mark.parametrize("ioengine", ["psync", "btt", "fsdax"])
def test_a_dax_device_is_the_wrong_target(namespace, ioengine):
    refused(ioengine=ioengine, filename=namespace("devdax", 1), size="2m").says("devdax")
