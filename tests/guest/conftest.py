"""Namespaces for the guest's tests, made with ndctl."""

import json
import os
import shutil
from pathlib import Path

import pytest

from support import MIB, tool


@pytest.fixture(autouse=True, scope="session")
def only_in_the_guest():
    # These tests wipe namespaces, which on a real machine would hold somebody's data.
    if "PMBENCH_GUEST" not in os.environ or not os.path.exists("/run/vm/main"):
        pytest.skip("runs only in the guest: use tests/guest/run")
    # ndctl does not wait for this driver to load, and a dax device cannot be opened without it.
    tool("modprobe", "device_dax")


def listing():
    return sorted(json.loads(tool("ndctl", "list", "-Ni") or "[]"), key=lambda each: each["dev"])


def reset():
    """Erases labels, info blocks, filesystems and pmbench's records, and probes the bus anew."""
    tool("ndctl", "disable-region", "all")
    driver = Path("/sys/bus/platform/drivers/e820_pmem"), "e820_pmem"
    if os.environ["PMBENCH_GUEST"] == "nvdimm":
        tool("ndctl", "zero-labels", "all")
        driver = Path("/sys/bus/acpi/drivers/nfit"), "ACPI0012:00"
    # Only a new bus forgets that its modules had labels.
    for action in ("unbind", "bind"):
        (driver[0] / action).write_text(driver[1])
    Path("/sys/bus/nd/devices/ndbus0/wait_probe").read_text()
    tool("ndctl", "destroy-namespace", "-f", "all")
    tool("ndctl", "enable-namespace", "all")
    for device in Path("/dev").glob("pmem?"):
        with device.open("r+b", buffering=0) as stream:
            stream.write(bytes(4 * MIB))
            os.fsync(stream.fileno())
    shutil.rmtree("/var/lib/pmbench", ignore_errors=True)


@pytest.fixture(scope="session")
def history(only_in_the_guest):
    """The namespaces that each file so far has started with."""
    return []


@pytest.fixture(autouse=True, scope="module")
def as_at_boot(history):
    """Files share a boot, and each finds the namespaces as the first did."""
    if history:
        reset()
    history.append(listing())
    assert history[-1] == history[0]


@pytest.fixture(scope="module")
def namespace(as_at_boot):
    """Puts a region's namespace into a mode, unless it is there already; returns its device."""
    current = {}

    def make(mode, region=0):
        if current.get(region, (None,))[0] != mode:
            layout = ["--map=dev", "--align=2M"] if mode in ("fsdax", "devdax") else []
            name = f"namespace{region}.0"
            made = json.loads(tool("ndctl", "create-namespace", "-fe", name, "-m", mode, *layout))
            device = made.get("blockdev") or made["daxregion"]["devices"][0]["chardev"]
            current[region] = (mode, f"/dev/{device}")
        return current[region][1]

    return make


@pytest.fixture
def filesystem(mount):
    """Formats a device so that files get 2 MiB extents, and mounts it."""

    def make(device, options):
        geometry = ["-m", "reflink=0", "-d", "su=2m,sw=1,agcount=2"]
        tool("mkfs.xfs", "-qf", *geometry, device)
        point = mount("-o", options, device)
        tool("xfs_io", "-c", "extsize 2m", point)
        return point

    return make
