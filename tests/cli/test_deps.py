"""scripts/deps on other distributions, whose package managers are mocks here."""

import shutil
import sys
from pathlib import Path

import pytest

from support import ROOT, execute, tool


def deps(script="scripts/deps build", **mocks):
    """Run it with nothing installed, and with no real package manager on PATH."""
    programs = Path("bin").resolve()
    programs.mkdir()
    plain = "awk cat chmod dirname env flock grep mkdir mv nproc readlink rm sed tail tr uname"
    for name in plain.split():
        (programs / name).symlink_to(shutil.which(name))
    for name, text in {"id": "echo 0", **mocks}.items():
        path = programs / name.replace("_", "-")
        path.write_text(f"#!/bin/sh\n{text}\n")
        path.chmod(0o755)
    script, *words = script.split()
    return execute([ROOT / script, *words], {"PATH": programs, "XDG_CACHE_HOME": Path.cwd()})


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


def apt(script, **mocks):
    """The packages that the script installs, and those that it only downloads."""
    here = Path.cwd()
    apt_get = f"""case "$*" in
        *-yd*) echo "$@" >>{here}/downloaded; : >apt/archives/a.deb ;;
        *install*) echo "$@" >>{here}/installed ;;
        esac"""
    dpkg = "mkdir -p usr/bin; echo 'echo $1' >usr/bin/server; chmod +x usr/bin/server"
    Path("downloaded").touch()
    offer = "echo '  Candidate: 1'"
    outcome = deps(script, dpkg_query="", apt_cache=offer, apt_get=apt_get, dpkg=dpkg, **mocks)
    return outcome, *(set(Path(name).read_text().split()) for name in ("installed", "downloaded"))


def test_packages_that_start_services_are_only_unpacked():
    outcome, installed, downloaded = apt("scripts/deps test")
    services = {"postgresql", "etcd-server", "prometheus", "nfs-kernel-server", "ndctl"}
    assert outcome.status == 0 and "fio" in installed
    assert services <= downloaded and not installed & {*services, "nfs-common", "rpcbind"}
    assert tool("pmbench/bin/server", "it runs") == "it runs\n"


def test_the_unit_tests_install_only_what_the_build_needs():
    _, installed, downloaded = apt("scripts/test -L unit", cmake="exit 1")
    assert "libcmocka-dev" in installed and not downloaded
    assert not installed & {"fio", "python3-pytest", "qemu-system-x86"}


@pytest.mark.parametrize("ci, status, word", [("", 0, "1 skipped"), ("1", 1, "1 failed")])
def test_a_missing_tool_fails_in_ci_and_is_a_skip_elsewhere(ci, status, word):
    Path("test_it.py").write_text("from support import need\ndef test_it(): need('no-such-tool')")
    command = [sys.executable, "-m", "pytest", "-rs", "-p", "no:cacheprovider", "test_it.py"]
    outcome = execute(command, {"PMBENCH_CI": ci, "PYTHONPATH": ROOT / "tests"}).expect(status)
    assert word in outcome.stdout and "no-such-tool is not installed" in outcome.stdout


def ci(**scripts):
    """Runs .ci/run with these scripts, and a mock that passes for every other step but EL8's."""
    shutil.copytree(ROOT / ".ci", "clone/.ci")
    shutil.copytree(ROOT / "scripts", "clone/scripts")
    for name in ("build", "build-asan", "build-tsan", "build-clang"):
        Path("clone", name).mkdir()
    passing = "echo libpmem libpmem2 libpmemblk liburing libaio MPI"
    texts = {f"scripts/{name}": passing for name in ("deps", "test", "lint")}
    texts |= {f"scripts/{name.replace('_', '-')}": text for name, text in scripts.items()}
    for name, text in {**texts, "build/pmbench": passing}.items():
        Path("clone", name).write_text(f"#!/bin/sh\n{text}")
        Path("clone", name).chmod(0o755)
    return deps(f"{Path.cwd()}/clone/.ci/run", cmake="", ctest="", chrt="")


def test_ci_fails_without_the_toolchain_of_el8():
    assert "NOT CHECKED" in ci().expect(77).stdout


def test_ci_passes_when_every_step_does():
    ci(check_el8="").expect(0)


def test_ci_fails_with_the_words_of_a_linter_in_the_background():
    assert ci(check_el8="", lint="echo untidy; exit 1").expect(1).stdout.endswith("untidy\n")


def test_ci_fails_with_a_test_in_the_background():
    outcome = ci(check_el8='[ "$1" = --show-only ]').expect(1)
    assert outcome.stdout.endswith("failed in build-el8\n")


def test_ci_ends_with_the_cases_that_failed():
    test = "mkdir -p build/Testing/Temporary; echo FAILED it >build/Testing/Temporary/LastTest.log"
    outcome = ci(check_el8="", test=f"{test}; exit 8").expect(1).says("failed in build\n$")
    assert outcome.stdout.endswith("FAILED it\n")
