"""scripts/deps on other distributions, whose package managers are mocks here."""

import shutil
from pathlib import Path

import pytest

from support import ROOT, execute


def deps(**mocks):
    """Run it with nothing installed, and with no real package manager on PATH."""
    programs = Path("bin").resolve()
    programs.mkdir()
    for name in ("awk", "cat", "env", "grep", "sed", "tr", "uname"):
        (programs / name).symlink_to(shutil.which(name))
    for name, script in {"id": "echo 0", **mocks}.items():
        path = programs / name.replace("_", "-")
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
    return execute([ROOT / "scripts/deps", "build"], {"PATH": programs})


def dnf(repository):
    """One that has -devel packages only in this repository, and no libpmem2, like EL8's."""
    return f"""case "$*" in
        *repolist*) printf '%s x disabled\\n' baseos {repository} {repository}-source ;;
        *libpmem2* | *-source*) exit 1 ;;
        *--enablerepo={repository}\\ *) echo "$@" >asked ;;
        *) exit 1 ;;
        esac"""


@pytest.mark.parametrize(
    "mpich, expected",
    [("4.2.0-5build3", {"libopenmpi-dev", "openmpi-bin"}), ("4.0-3", {"libmpich-dev", "mpich"})],
)
def test_ubuntus_broken_mpich_gives_way_to_open_mpi(mpich, expected):
    offer = f"echo '  Candidate: {mpich}'"
    deps(dpkg_query="", apt_cache=offer, apt_get='echo "$@" >asked').expect(0)
    assert {name for name in Path("asked").read_text().split() if "mpi" in name} == expected


@pytest.mark.parametrize(
    "repository", ["crb", "powertools", "codeready-builder-for-rhel-9-x86_64-rpms"]
)
def test_dnf_uses_the_builder_repository(repository):
    deps(rpm="exit 1", dnf=dnf(repository)).expect(0).says("module load mpi/mpich")
    assert {"install", "ndctl-devel", "libpmemblk-devel"} <= set(Path("asked").read_text().split())


def test_dnf_without_that_repository_is_explained():
    deps(rpm="exit 1", dnf=dnf("other")).expect(1).says("CRB")
