# wide: nvdimm,kernel=5.10,cpus=1,size=2304,reboot nvdimm,kernel=6.12,cpus=1,size=2304,reboot
"""Follows each printed command and remedy, reboots, and looks for what they promised.

Each mode and each remedy has a namespace of its own, so two boots do for all of them. The kernel
gives the namespaces new numbers before the commands are followed, and again at the reboot.
"""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from support import DESTROY, KIB, MIB, PMBENCH, execute, pmbench, refused, run, tool

KEPT = Path("/scratch")
FSTAB = KEPT / "fstab"
OLD_KERNEL = os.uname().release.startswith("5.")
FILESYSTEMS = {
    "sector-cached": "ext4",
    "sector-direct": "xfs",
    "fsdax-cached": "ext4",
    "fsdax-dax": "xfs",
    "fsdax-mapped": "xfs",
}
MODES = [*FILESYSTEMS, "devdax"]
# How each was made and mounted, and who is asked for a remedy, in turn.
FAULTS = {
    "xfs-reflink": ("mkfs.xfs -qfK", "rw", ["engine"] if OLD_KERNEL else ["engine", "audit"]),
    "xfs-unaligned": ("mkfs.xfs -qfK -mreflink=0", "dax", ["warning"]),
    "ext4-blocks": ("mkfs.ext4 -qF -b1024", "nosuid", ["audit"]),
    "ext4 it's plain": ("mkfs.ext4 -qF -b4096", "rw", ["audit", "audit"]),
}
MAPPED = dict(ioengine="fsdax", bs="64k", size="8m")


def namespaces():
    """Those with labels, by the names that their labels have, as ndctl sees them."""
    return {each["name"]: each for each in json.loads(tool("ndctl", "list", "-Nr1"))}


def create(name, size="48M", *more):
    words = ["ndctl", "create-namespace", "-r1", "-n", name, "-s", size, *more]
    return json.loads(tool(*words))


def destroy(name):
    tool("ndctl", "destroy-namespace", "-f", namespaces()[name]["dev"])


def renumber():
    tool("ndctl", "disable-region", "region1")
    tool("ndctl", "enable-region", "region1")
    # Linux 5.10 may leave the region with no spare namespace, until this one is probed again.
    seed = Path("/sys/bus/nd/devices/region1/namespace_seed").read_text().strip()
    if int(Path("/sys/bus/nd/devices", seed, "size").read_text()):
        tool("ndctl", "disable-namespace", seed)
        tool("ndctl", "enable-namespace", seed)


def follow(commands):
    """As a root shell that has pmbench on its PATH would."""
    return execute(["sh", "-ec", f'pmbench() {{ "{PMBENCH}" "$@"; }}\n{commands}'])


def command_in(remedy):
    (command,) = re.findall("`(.*)`", remedy)
    assert ("erases" in remedy) == bool(re.search("mkfs|destroy-data", command))
    return command


def findings(path):
    found = pmbench("probe", path, "--output-format=json").json["warnings"]
    return {each["id"]: each for each in found if each["id"] in ("dax-off", "small-pages")}


def printed(mode):
    return json.loads((KEPT / mode).read_text())


def place_of(mode):
    return Path(printed(mode)["fstab"].split()[1])


def add_to_fstab(line):
    with FSTAB.open("a") as fstab:
        print(line, file=fstab)


def mounted(place, column):
    return tool("findmnt", "-no", column, "-M", place).strip()


def page_size(**target):
    return run(**MAPPED, **target).facts["page_size"]


def remedy_from(source, place):
    if source == "engine":
        outcome = refused(**MAPPED, directory=place)
        assert ("has reflink" in outcome.stderr) == OLD_KERNEL
        return outcome.stderr
    if source == "warning":
        return run(**MAPPED, directory=place).warnings["small-pages"]["remedy"]
    (finding,) = findings(place).values()
    # As a terminal shows it, where a line break would cut the command in two.
    assert command_in(finding["remedy"]) in pmbench("probe", place).stdout
    return finding["remedy"]


def partition(disk, start):
    table = f"start={start}\n".encode()
    subprocess.run(["sfdisk", "-q", "--wipe=always", disk], input=table, check=True)
    return f"{disk}p1"


def mount_aligned(device, place):
    tool("mkfs.ext4", "-qF", "-b4096", "-Estride=512,stripe_width=512", device)
    tool("mount", "-o", "dax,X-mount.mkdir", device, place)


class TestBefore:
    @pytest.fixture(scope="class", autouse=True)
    def labels(self, only_in_the_guest):
        tool("ndctl", "disable-region", "region1")
        tool("ndctl", "init-labels", "-f", "nmem1")
        tool("ndctl", "enable-region", "region1")
        for name in ("first", "second"):
            create(name, "16M", "-mraw")

    @pytest.mark.parametrize("mode", MODES)
    def test_a_run_prints_commands(self, mode):
        # The other NVDIMM has no labels, so its namespace has no UUID.
        name, filesystem = "namespace0.0", FILESYSTEMS.get(mode, "none")
        if mode != "devdax":
            name = create(mode, "336M" if filesystem == "xfs" else "48M", "-mraw")["dev"]
        options = dict(mode=mode, namespace=name, filesystem=filesystem, sector_size=512)
        # At 2 MiB each, so many small files would not fit.
        files = dict(nrfiles=140, size="560k") if mode == "fsdax-dax" else dict(size="4m")
        facts = run(DESTROY, **files, **options).facts
        (KEPT / mode).write_text(json.dumps(facts))
        assert not re.search(r"namespace\d|/dev/(pmem|dax)", f"{facts['setup']} {facts['fstab']}")

    def test_the_commands_find_their_namespaces_under_new_numbers(self):
        before = namespaces()
        destroy("first")
        renumber()
        assert all(each["dev"] != before[name]["dev"] for name, each in namespaces().items())
        # A change of mind: the same namespace is found a second time.
        follow(printed("fsdax-cached")["setup"]).expect(0)
        tool("umount", place_of("fsdax-cached"))
        for mode in MODES:
            follow(printed(mode)["setup"]).expect(0)
        for mode in FILESYSTEMS:
            (place_of(mode) / "mine").write_text(mode)
            add_to_fstab(printed(mode)["fstab"])

    def test_the_commands_erase_nothing_if_their_namespace_is_gone(self):
        name = create("gone", "48M", "-mraw")["dev"]
        facts = run(DESTROY, mode="fsdax-dax", namespace=name, filesystem="ext4", size="1m").facts
        destroy("gone")
        heir = create("heir", "48M", "-mraw")
        device = f"/dev/{heir['blockdev']}"
        tool("mkfs.ext4", "-qF", "-L", "precious", device)
        # A terminal goes on after a line that fails, and may have the variables from before.
        Path("pasted").write_text(f"ns={heir['dev']} dev={device}\n{facts['setup']}\n")
        execute(["sh", "-c", "bash --norc -i <pasted"]).says("ns: parameter", "dev: parameter")
        assert namespaces()["heir"] == heir and "precious" in tool("blkid", "-p", device)

    @pytest.mark.parametrize("name", FAULTS)
    def test_the_remedies_for_a_filesystem(self, name):
        mkfs, options, sources = FAULTS[name]
        device = "/dev/" + create(name, "336M" if "xfs" in name else "48M")["blockdev"]
        place = Path("/mnt", name)
        tool(*mkfs.split(), device)
        tool("mount", "-o", f"{options},X-mount.mkdir", device, place)
        uuid = tool("blkid", "-po", "value", "-sUUID", device).strip()
        add_to_fstab(f"UUID={uuid} /mnt/{name.split()[0]} auto dax=always")
        for source in sources:
            (place / "mine").touch()
            remedy = remedy_from(source, place)
            follow(command_in(remedy)).expect(0)
            assert (place / "mine").exists() == ("erases" not in remedy)
        assert not findings(place) and options in mounted(place, "OPTIONS")

    def test_the_remedy_for_a_volume_at_one_mebibyte(self):
        disk = "/dev/" + create("volume")["blockdev"]

        def on_volume(below, offset):
            table = f"0 {32 * MIB // 512} linear {below} {offset}"
            tool("dmsetup", "create", "--noudevsync", "volume", "--table", table)
            tool("dmsetup", "mknodes")
            mount_aligned("/dev/mapper/volume", "/mnt/volume")
            said = findings("/mnt/volume"), run(**MAPPED, directory="/mnt/volume").warnings
            tool("umount", "/mnt/volume")
            tool("dmsetup", "remove", "--noudevsync", "volume")
            return [each.get("small-pages") for each in said]

        for said in on_volume(disk, 2048):
            assert said and re.search("table of volume .* offset 2048", said["message"])
            assert "multiples of 4096 sectors" in said["remedy"] and "erases" in said["remedy"]
        assert on_volume(disk, 4096) == [None, None]
        assert on_volume(partition(disk, 2048), 2048) == [None, None]

    def test_the_remedy_for_a_partition_at_one_mebibyte(self):
        disk = "/dev/" + create("partition")["blockdev"]
        remedy = findings(partition(disk, 2048))["small-pages"]["remedy"]
        assert "erases" in remedy
        device = partition(disk, re.search(r"start the partition at sector (\d+)", remedy)[1])
        mount_aligned(device, "/mnt/partition")
        add_to_fstab(f"UUID={mounted('/mnt/partition', 'UUID')} /mnt/partition ext4 dax=always")

    def test_a_small_alignment_has_one_remedy(self):
        made = create("aligned", "48M", "-mdevdax", "-a4k")
        device = "/dev/" + made["daxregion"]["devices"][0]["chardev"]
        warnings = run(ioengine="devdax", filename=device, size="8m").warnings
        remedy = warnings["small-pages"]["remedy"]
        assert remedy == findings(device)["small-pages"]["remedy"]
        (KEPT / "align").write_text(command_in(remedy))

    def test_the_numbers_are_set_to_change_at_the_reboot(self):
        destroy("second")
        (KEPT / "numbers").write_text(json.dumps(namespaces()))
        os.sync()


class TestAfter:
    @pytest.fixture(scope="class", autouse=True)
    def mounts(self, only_in_the_guest):
        # The guest's root disk does not outlast a boot, and so neither do the mount points.
        tool("mount", "--all", "--fstab", FSTAB, "-o", "X-mount.mkdir")

    @pytest.mark.parametrize("mode", FILESYSTEMS)
    def test_a_mode_is_there_with_its_data(self, mode):
        place, own = place_of(mode), namespaces()[mode]
        assert own["dev"] != json.loads((KEPT / "numbers").read_text())[mode]["dev"]
        assert (own["mode"], own["sector_size"]) == (mode.split("-")[0], 512)
        assert mounted(place, "SOURCE") == f"/dev/{own['blockdev']}"
        assert (place / "mine").read_text() == mode
        assert ("dax=always" in mounted(place, "OPTIONS")) == (mode in MODES[3:])
        assert run(mode=mode, directory=place, size="1m").facts["mode"] == mode

    def test_devdax_is_there(self):
        (own,) = json.loads(tool("ndctl", "list", "-Nr0"))
        assert (own["mode"], own["align"]) == ("devdax", 2 * MIB)
        identity = re.search(r"0x\w+", printed("devdax")["setup"])[0]
        (found,) = pmbench("namespace", "list", identity, "--output-format=json").json["namespaces"]
        assert found["device"] == f"/dev/{own['chardev']}"
        assert run(mode="devdax", filename=found["device"], size="8m").facts["page_size"] == 2 * MIB

    @pytest.mark.parametrize("mode", ["sector-direct", "fsdax-dax"])
    def test_a_commit_is_not_padded_beyond_a_block(self, mode):
        data, log = map(int, re.findall(r"sunit=(\d+)", tool("xfs_info", place_of(mode))))
        assert log <= 1 and data == (512 if mode == "fsdax-dax" else 0)

    @pytest.mark.parametrize("mode", ["sector-direct", "fsdax-dax", "fsdax-mapped"])
    def test_a_small_file_takes_little_room(self, mode):
        path = place_of(mode) / "small"
        path.write_bytes(bytes(4 * KIB))
        assert path.stat().st_blocks * 512 == 4 * KIB
        assert tool("xfs_io", "-c", "extsize", path).startswith("[0]")
        assert (path.parent / "mapped").exists() == (mode == "fsdax-mapped")

    def test_mapped_files_get_huge_pages(self):
        directory = place_of("fsdax-mapped") / "mapped"
        assert tool("xfs_io", "-c", "extsize", directory).startswith(f"[{2 * MIB}]")
        assert page_size(directory=directory) == 2 * MIB

    @pytest.mark.parametrize("name", [*FAULTS, "partition"])
    def test_a_remedy_has_lasted(self, name):
        assert page_size(directory=f"/mnt/{name.split()[0]}") == 2 * MIB

    def test_a_remedy_from_before_the_reboot_finds_its_namespace(self):
        before = namespaces()
        follow((KEPT / "align").read_text()).expect(0)
        after = namespaces()
        assert (before.pop("aligned")["align"], after.pop("aligned")["align"]) == (4 * KIB, 2 * MIB)
        assert before == after

    def test_a_missing_filesystem_stops_the_application_but_not_the_boot(self):
        """With no udev to announce the device, it is missing for this systemd."""
        source, place, kind, options, *rest = printed("fsdax-dax")["fstab"].split()
        tool("umount", place)
        line = [source, place, kind, f"{options},x-systemd.device-timeout=1", *rest]
        Path("/etc/fstab").write_text(
            " ".join(line) + "\nnone /mnt/idle tmpfs x-systemd.automount\n"
        )
        units, bare = Path("/run/units"), "[Unit]\nDefaultDependencies=no\n"
        units.mkdir()
        tool("/lib/systemd/system-generators/systemd-fstab-generator", units, units, units)
        (units / "local-fs.target").write_text(bare)
        (units / "systemd-fsck@.service").write_text(f"{bare}[Service]\nExecStart=true\n")
        (units / "application.service").write_text(
            f"{bare}Requires=local-fs.target\nAfter=local-fs.target\n"
            "SuccessAction=exit-force\nFailureAction=exit-force\n[Service]\nType=oneshot\n"
            f"ExecStart=sh -c '\"{PMBENCH}\" probe /mnt/idle >/run/probed'\n"
            f"ExecStart=sh -c 'touch {place}/data 2>/run/said'\n"
        )
        tool("modprobe", "autofs4")
        env = dict(container="test", SYSTEMD_UNIT_PATH=units, SYSTEMD_GENERATOR_PATH="/none")
        init = ["/lib/systemd/systemd", "--unit=application.service"]
        execute(["unshare", "-pfm", "--kill-child", "--mount-proc", *init], env)
        assert "cannot touch" in Path("/run/said").read_text() and not os.listdir(place)
        # An automount that nothing has used yet is probed as what it will be.
        assert re.search("filesystem +tmpfs", Path("/run/probed").read_text())
