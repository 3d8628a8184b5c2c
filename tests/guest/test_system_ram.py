# guests: nvdimm
"""A dax device that is online as RAM.

The memory cannot be relied on to go offline again, so this file's name sorts last in its guest.
"""

from pathlib import Path

from support import DESTROY, ROOT, refused, tool


def test_the_device_and_its_namespace_are_refused(namespace):
    device = namespace("devdax", 1)
    node = int(Path("/sys/bus/nd/devices/region1/numa_node").read_text())
    tool("daxctl", "reconfigure-device", "--mode=system-ram", Path(device).name)
    before = tool("ndctl", "list", "-N"), tool("daxctl", "list")
    outcome = refused(DESTROY, ioengine="devdax", filename=device, rw="write", size="2m")
    outcome.says("RAM", f"memory_node={node}")
    refused(ROOT / "configs/smoke.ini", DESTROY, namespace="namespace1.0").says("RAM")
    assert (tool("ndctl", "list", "-N"), tool("daxctl", "list")) == before
