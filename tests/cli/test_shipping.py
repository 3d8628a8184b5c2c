"""What is installed works away from the checkout."""

import os
import shutil
from pathlib import Path

import pytest

from support import PMBENCH, REFUSED, ROOT, execute, pmbench, tool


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


def test_the_manual_page_is_well_formed(prefix):
    page = prefix / "share/man/man1/pmbench.1"
    tool("groff", "--version")
    outcome = execute(["groff", "-man", "-Tascii", "-P-cbou", "-wmac", "-wescape", page]).expect(0)
    assert not outcome.stderr
    assert all(word in outcome.stdout for word in ("--destroy-data", "fence_every=N", "devdax"))


@pytest.mark.parametrize(
    "line, expected",
    [
        ("pmbench re", "report"),
        ("pmbench run --fence", "--fence_every="),
        ("pmbench run --sweep.fence", "--sweep.fence_every="),
        ("pmbench run mod", "modes"),
        ("pmbench run --timing = s", "sampled"),
        ("pmbench run --ioengine = dev", "devdax"),
        ("pmbench namespace rec", "reconfigure"),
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


def test_the_version_lists_the_libraries_that_are_linked():
    text, linked = pmbench("--version").stdout, tool("readelf", "-d", PMBENCH)
    for library in ("libpmem2", "libndctl", "libpmemblk", "liburing", "libaio"):
        assert (f"{library}.so" in linked) == (library in text.splitlines()[2])
