# guests: nvdimm
"""Placement on two nodes, and devices in awkward states."""

import os
import subprocess
from pathlib import Path

import pytest

from support import DESTROY, FAILED, MIB, make_file, refused, run, tool


def node_of(region):
    return int(Path(f"/sys/bus/nd/devices/region{region}/numa_node").read_text())


def assert_on_node(outcome, node):
    (thread,) = outcome.facts["threads"]
    assert thread["node"] == node
    assert os.path.exists(f"/sys/devices/system/node/node{node}/cpu{thread['cpu']}")


@pytest.mark.parametrize("region", [0, 1])
def test_workers_land_on_the_node_of_a_file(namespace, filesystem, region):
    assert node_of(0) != node_of(1)
    point = filesystem(namespace("fsdax", region), "dax")
    outcome = run(ioengine="fsdax", directory=point, size="2m")
    assert_on_node(outcome, node_of(region))
    assert "remote-node" not in outcome.warnings


def test_a_bad_block_under_a_mapping(namespace, filesystem):
    device = namespace("fsdax", 1)
    path = filesystem(device, "dax") / "data"
    make_file(path, 2 * MIB)
    os.sync()
    bad_bytes = 5 * 4096
    sector = int(tool("xfs_bmap", path).split()[3].split("..")[0]) + bad_bytes // 512
    Path(f"/sys/block/{Path(device).name}/badblocks").write_text(f"{sector} 8")
    outcome = run(ioengine="fsdax", filename=path, status=FAILED)
    outcome.says(rf"data: SIGBUS at offset {bad_bytes}\b")


@pytest.mark.parametrize("ioengine, mode", [("btt", "sector"), ("devdax", "devdax")])
def test_workers_land_on_the_node_of_a_device(namespace, ioengine, mode):
    outcome = run(ioengine=ioengine, filename=namespace(mode, 1), size="256k")
    assert_on_node(outcome, node_of(1))


def test_being_kept_off_the_targets_node_is_flagged(namespace):
    far = Path(f"/sys/devices/system/node/node{node_of(0)}/cpulist").read_text().strip()
    device = namespace("devdax", 1)
    outcome = run(ioengine="devdax", filename=device, size="2m", under=["taskset", "-c", far])
    assert_on_node(outcome, node_of(0))
    assert "remote-node" in outcome.warnings


def test_a_partition_that_starts_at_one_mebibyte(namespace, filesystem):
    device = namespace("fsdax")
    subprocess.run(["sfdisk", "-q", "--wipe=always", device], input=b"start=2048\n", check=True)
    point = filesystem(f"{device}p1", "dax")
    outcome = run(ioengine="fsdax", directory=point, bs="64k", size="16m")
    assert outcome.facts["page_size"] == 4096
    assert "partition starts at sector 2048," in outcome.warnings["small-pages"]["message"]
    assert_on_node(outcome, node_of(0))
    refused(DESTROY, filename=device, rw="write", size="1m").says("mounted")
