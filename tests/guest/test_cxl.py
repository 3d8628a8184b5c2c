# wide: cxl
"""A volatile and a persistent CXL device, which both hang on the socket of node 1."""

import json
import re

from support import CHECK_FAILED, DESTROY, ROOT, assert_capture_agrees, pmbench, refused, run, tool

BRIEF = dict(rw="write", size="2m", bs="64k")


def assert_volatile_on_its_socket(outcome):
    facts = outcome.facts
    assert (facts["medium_type"], facts["volatile"]) == ("cxl-volatile", True)
    assert (facts["persistent"], facts["interleave_ways"]) == (False, 1)
    assert facts["device_node"] == json.loads(tool("daxctl", "list"))[0]["target_node"]
    assert facts["threads"][0]["node"] == 1
    assert "not-durable" in outcome.warnings and "remote-node" not in outcome.warnings


def test_smoke_on_the_persistent_device():
    assert "namespace create" in pmbench("namespace", "list").stdout
    name = json.loads(tool("ndctl", "create-namespace", "--mode=fsdax", "--size=64m"))["dev"]
    before = tool("ndctl", "list")
    assert "memory_controller" in tool("ndctl", "list", "--regions")
    assert "memory_controller" not in pmbench("namespace", "list").stdout
    stack = dict(namespace=name, filesystem="ext4")
    jobs = run(ROOT / "configs/smoke.ini", DESTROY, size="2m", numjobs=1, **stack).jobs
    assert len(jobs) == 6 and tool("ndctl", "list") == before
    for facts in (job["pmbench"] for job in jobs):
        assert (facts["medium_type"], facts["volatile"]) == ("cxl-persistent", False)
        assert facts["persistence_domain"] is None
        assert facts["threads"][0]["node"] == facts["device_node"] == 1


def test_the_volatile_device_as_devdax():
    assert_volatile_on_its_socket(run(DESTROY, ioengine="devdax", filename="/dev/dax0.0", **BRIEF))
    assert_capture_agrees()


def test_the_volatile_device_offline_and_then_as_a_node():
    tool("daxctl", "reconfigure-device", "--no-online", "--mode=system-ram", "dax0.0")
    outcome = refused(ioengine="devdax", filename="/dev/dax0.0").says("offline")
    command, node = re.search(r"\((daxctl online.*?)\).*memory_node=(\d)", outcome.stderr).groups()
    tool(*command.split())
    assert_volatile_on_its_socket(run(ioengine="fsdax", memory_node=node, **BRIEF))
    assert_capture_agrees()
    brief = "--runtime=50ms", "--ramp_time=0", "--repeat=1", "--size=2m"
    screen = pmbench("run", "health", f"--memory_node={node}", *brief, status=CHECK_FAILED).stdout
    assert "CXL memory" in screen and "could not be judged" in screen
