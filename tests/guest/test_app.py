# guests: nvdimm
"""A command runs on each mount, and whatever it does, the namespace comes back."""

import os
from pathlib import Path

import pytest

from support import DESTROY, DONE, FAILED, execute, pmbench, tool

NAME = "namespace0.0"
FLAGS = f"--namespace={NAME}", DESTROY, "--repeat=1", "--output-format=json"


@pytest.fixture(autouse=True)
def nothing_is_left():
    def mode():
        return Path(f"/sys/bus/nd/devices/{NAME}/mode").read_text()

    before = mode()
    yield
    assert mode() == before and not tool("findmnt", "-no", "SOURCE").count("pmem")
    assert execute(["pgrep", "-x", "sleep|pmb-keeper"]).status == 1


def test_it_runs_on_each_mount_as_the_user_and_on_the_devices_node(directory):
    directory.chmod(0o777)
    script = "echo $(id -un) $(findmnt -nT . -o SOURCE) $(findmnt -nT . -o OPTIONS | grep -c dax=a)"
    script += f" $(grep Cpus_allowed_list /proc/self/status) >>{os.getcwd()}/seen; touch f"
    pmbench("run", *FLAGS, "--sweep.mode=all", "--user=nobody", "--", "sh", "-c", script)
    assert Path("seen").read_text().splitlines() == [
        f"nobody /dev/{mount} Cpus_allowed_list: 0" for mount in ("pmem0s 0", "pmem0 0", "pmem0 1")
    ]


@pytest.mark.parametrize(
    "script, status",
    [
        ("exec >f 2>&1; setsid sleep 900 &", DONE),
        ("exec >f 2>&1; setsid sleep 900 & sleep 900", FAILED),
        ("exec >f 2>&1; setsid sleep 900 & kill -9 $$", FAILED),
        ("n=0; while fallocate -l 32m $((n += 1)); do :; done; cat /dev/zero >f", FAILED),
    ],
    ids=["daemon", "hang", "killed", "full"],
)
def test_a_bad_command_leaves_nothing_behind(script, status):
    limit = "--runtime=2" if script.endswith("900") else "--runtime=100"
    pmbench("run", *FLAGS, "--mode=fsdax-dax", limit, "--", "sh", "-c", script, status=status)
