"""Printed commands that need no persistent memory to check. tests/guest follows them."""

import re
from pathlib import Path

import pytest
from test_formats import point, saved, steady
from test_probe import ROOTED, probe, put, unpack

from support import execute, pmbench

OLD_SETUP = """\
ndctl create-namespace --force --reconfig=namespace0.0 --mode=sector --sector-size=4096
mkfs.xfs -qfK -isize=2048 -mreflink=0 -lsize=64m -d su=2m,sw=1 /dev/pmem0s
mkdir -p /mnt/pmem0s
mount -o noatime,nodiscard /dev/pmem0s /mnt/pmem0s
xfs_io -c 'extsize 2m' /mnt/pmem0s"""
OLD_FSTAB = "/dev/pmem0s /mnt/pmem0s xfs noatime,nodiscard,nofail 0 2"
OLD_WARNING = {
    "id": "small-pages",
    "message": "all of the mapping got 4 KiB pages",
    "remedy": "use a new file on XFS made with -d su=2m,sw=1, under 'extsize 2m' from xfs_io "
    "(ext4: -b 4096 -E stride=512); mkfs erases the device, and so does namespace=, which sets "
    "all that up",
}


@pytest.mark.parametrize("form", ["normal", "markdown", "html", "json"])
def test_a_stored_result_gives_no_command_that_can_erase_another_namespace(form):
    facts = dict(setup=OLD_SETUP, fstab=OLD_FSTAB, warnings=[OLD_WARNING], persistent=True)
    rows = [
        point(name, steady(rate), None, {"fdatasync": "1"}, **facts, **more)
        for name, rate, more in [
            ("cached", 500, dict(namespace_mode="sector", engine="psync", page_cache=True)),
            ("direct", 900, dict(namespace_mode="sector", engine="btt", page_cache=False)),
            ("dax", 2000, dict(namespace_mode="fsdax", engine="psync", dax=True, page_cache=False)),
        ]
    ]
    text = pmbench("report", saved(*rows, rw="write"), f"--output-format={form}").stdout
    assert "small-pages" in text and "pmbench probe" in text
    assert form == "json" or "safe choice" in text
    for word in ("reconfig", "mkfs", "nofail", "extsize"):
        assert word not in text


def findings(*path):
    return [each for each in probe(ROOTED, *path)["warnings"] if each["id"] == "small-pages"]


def remedy_for_mount(root, place):
    unpack("two-node-guest")
    put("proc/self/mountinfo", f"36 34 259:4 {root} {place} rw - xfs /dev/pmem0p1 rw,dax=always")
    (found,) = findings("pmem0p1")
    return found["remedy"]


def test_a_mount_point_stays_text_in_a_remedy():
    command = re.search("`(.*)`", remedy_for_mount("/", r"/mnt/it's\040$HOME;a"))[1]
    assert "-mreflink=0" in command and "pmem0" not in command
    assignment = command.split(" && ")[0]
    assert execute(["sh", "-c", f'{assignment}; echo "$at"']).stdout == "/mnt/it's $HOME;a\n"


@pytest.mark.parametrize("root, place", [("/part", "/mnt/a"), ("/", "/mnt" + "/long" * 60)])
def test_no_command_erases_what_it_cannot_name(root, place):
    assert "mkfs" not in remedy_for_mount(root, place)


def test_a_volume_whose_table_cannot_be_read_does_not_pass():
    unpack("two-node-guest")
    volume = "sys/devices/virtual/block/dm-0"
    for below in Path("root", volume, "slaves").iterdir():
        below.unlink()
    Path("root", volume, "slaves/pmem0p1").symlink_to(Path("root/sys/dev/block/259:4").resolve())
    put(f"{volume}/queue/dax", 1)
    put("proc/self/mountinfo", "")
    (found,) = findings("dm-0")
    assert "table of dm-0 cannot be read" in found["message"] and "erases" not in found["remedy"]
