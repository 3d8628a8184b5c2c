"""What is installed works away from the checkout."""

import os
import re
import shutil
from pathlib import Path

import pytest

from support import PMBENCH, REFUSED, ROOT, execute, need, pmbench, tool


@pytest.fixture
def prefix(directory):
    tool("cmake", "--install", Path(PMBENCH).parent, "--prefix", directory / "first")
    return Path(shutil.move("first", directory / "moved"))


def test_a_shipped_config_is_found_by_name(prefix):
    installed = prefix / "bin/pmbench"
    flags = ["--dry-run", "--emulate=1", "--size=8m"]
    assert "bs=256k" in execute([installed, "run", "block-sizes", *flags]).expect(0).stdout
    execute([installed, "run", "no-such"]).expect(REFUSED).says("no-such", "modes")
    os.mkdir("block-sizes")
    for name in ("block-sizes", "configs/block-sizes.ini"):
        assert "bs=256k" in execute([installed, "run", name, *flags]).expect(0).stdout
    os.rmdir("block-sizes")
    Path("block-sizes").write_text("[mine]\nioengine=null\n")
    assert "mine" in execute([installed, "run", "block-sizes", *flags]).expect(0).stdout
    assert sorted(os.listdir(prefix / "share/pmbench/configs")) == sorted(
        os.listdir(ROOT / "configs")
    )


def test_capture_machine_is_installed(prefix):
    assert "cpu/online" in tool(prefix / "share/pmbench/capture-machine")


def test_cpack_makes_each_package(directory):
    need("rpmbuild")
    need("dpkg-shlibdeps")
    tool("cpack", "--config", Path(PMBENCH).parent / "CPackConfig.cmake", "-B", directory)
    (rpm,), (deb,), (archive,) = (list(directory.glob(f"*.{end}")) for end in ("rpm", "deb", "gz"))
    files = tool("rpm", "-qlp", rpm)
    for listing in (files, tool("dpkg-deb", "-c", deb), tool("tar", "-tf", archive)):
        for name in ("bin/pmbench", "configs/modes.ini", "man1/pmbench.1", "capture-machine"):
            assert name in listing
    # A directory of the system's would conflict with the package that owns it.
    assert all("pmbench" in name or ".build-id" in name for name in files.split())
    assert "libndctl.so" in tool("rpm", "-qp", "--requires", rpm)
    assert tool("rpm", "-qp", "--qf", "%{NAME} %{LICENSE}", rpm) == "pmbench BSD-3-Clause"


def test_the_manual_page_is_well_formed(prefix):
    page = prefix / "share/man/man1/pmbench.1"
    tool("groff", "--version")
    outcome = execute(["groff", "-man", "-Tascii", "-P-cbou", "-wmac", "-wescape", page]).expect(0)
    assert not outcome.stderr
    assert all(word in outcome.stdout for word in ("--destroy-data", "fence_every=N", "devdax"))


@pytest.mark.parametrize(
    "line, expected",
    [
        ("pmbench rep", "report"),
        ("pmbench record --pi", "--pid="),
        ("pmbench run --fence", "--fence_every="),
        ("pmbench run --sweep.fence", "--sweep.fence_every="),
        ("pmbench run mod", "modes"),
        ("pmbench run --timing = s", "sampled"),
        ("pmbench run --ioengine = dev", "devdax"),
        ("pmbench namespace rec", "reconfigure"),
        ("pmbench namespace res", "restore"),
        ("pmbench help engi", "engines"),
    ],
)
def test_completion(prefix, line, expected):
    script = """. "$1"; shift; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _pmbench pmbench "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """
    source = prefix / "share/bash-completion/completions/pmbench"
    assert tool("bash", "-c", script, "bash", source, *line.split()).split() == [expected]


def test_the_reference_page_is_current():
    assert (
        pmbench("help", "markdown").stdout == (ROOT / "docs/options.md").read_text()
    ), "run: build/pmbench help markdown >docs/options.md"


def test_the_least_versions_are_documented():
    page = (ROOT / "docs/installing.md").read_text().lower()
    rules = (ROOT / "CMakeLists.txt").read_text()
    stated = re.findall(r"([\w-]+)>=([\d.]+)", rules) + re.findall(r"least_(\w+) ([\d.]+)\)", rules)
    assert len(stated) > 10
    for name, version in stated:
        name = name.lower().replace("gnu", "gcc")
        assert re.search(rf"{name}\b[^|]*\| {re.escape(version)} \|", page), name


def test_a_build_without_libpmem2_says_so():
    if "libpmem2" in pmbench("--version").stdout:
        pytest.skip("this build has libpmem2")
    job = ["--ioengine=fsdax", "--emulate=1", "--filename=f", "--size=1m", "--copy=libpmem2"]
    pmbench("run", *job, status=REFUSED).says("this build has no libpmem2")


def test_the_version_lists_the_libraries_that_are_linked():
    text, linked = pmbench("--version").stdout, tool("readelf", "-d", PMBENCH)
    for library in ("libpmem2", "libndctl", "libpmemblk", "liburing", "libaio"):
        assert (f"{library}.so" in linked) == (library in text.splitlines()[2])


def test_the_changelog_starts_with_this_version():
    versions = re.findall(r"^## (.*)", (ROOT / "CHANGELOG.md").read_text(), re.M)
    assert pmbench("--version").stdout.startswith(f"pmbench {versions[0]}\n")
    assert len(set(versions)) == len(versions)
