"""No text of a user's or of a stored result commands the terminal, in any format."""

import json
import re
from pathlib import Path

import pytest

from support import DONE, REFUSED, pmbench

HOSTILE = "a\x1b[2J\x07\x7f\x9b2Jz"
FORMATS = ["normal", "terse", "json", "csv", "markdown", "html", "junit", "prometheus"]
JOB = ["--size=16k", "--rw=write", f"--description={HOSTILE}", f"--filename={HOSTILE}"]


def shown(*words, status=DONE):
    outcome = pmbench(*words, status=status)
    text = outcome.stdout + outcome.stderr
    assert not re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", text), repr(text)
    return text


def poisoned(node):
    """Every text that is for people gets the hostile one."""
    if isinstance(node, list):
        return [poisoned(each) for each in node]
    if not isinstance(node, dict):
        return node
    keys = "jobname|desc|name|kernel|cpu|version|command|title|message|remedy|workload|pattern"
    keys += "|medium|.*method|engine|filesystem"
    return {
        key: HOSTILE if isinstance(value, str) and re.fullmatch(keys, key) else poisoned(value)
        for key, value in node.items()
    }


@pytest.mark.parametrize("name", FORMATS)
def test_a_run_and_its_stored_result(name):
    shown("run", *JOB, "--expect.dax=0", "--output=r.json")
    shown("run", *JOB, "--expect.dax=0", f"--output-format={name}")
    Path("r.json").write_text(json.dumps(poisoned(json.loads(Path("r.json").read_text()))))
    Path(HOSTILE).write_text(Path("r.json").read_text())
    shown("report", HOSTILE, f"--output-format={name}")


def test_json_keeps_the_text():
    assert json.loads(shown("run", *JOB, "--output-format=json"))["jobs"][0]["desc"] == HOSTILE


def test_the_other_commands_and_their_errors():
    assert "[2J" in shown("run", *JOB, "--dry-run")
    shown("run", *JOB, "--verify=xxhash", "--repeat=2", "--output=r.json")
    shown("probe", HOSTILE)
    assert "[2J" in shown("report", f"no{HOSTILE}", status=REFUSED)
    Path(HOSTILE).write_bytes(bytes(16384))
    assert "[2J" in shown("verify", *JOB, "--verify=xxhash", status=1)
    text = json.dumps(poisoned(json.loads(Path("r.json").read_text())))
    for name in ("a", "b", HOSTILE):
        Path(name).write_text(text)
    shown("compare", "a", HOSTILE, status=(0, 1, 3))
    shown("compare", "a", "b", HOSTILE, status=(0, 1, 3))
