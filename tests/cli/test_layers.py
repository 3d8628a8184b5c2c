"""The lint that keeps the modules apart fails on each way of crossing between them."""

import shutil
from pathlib import Path

import pytest

from support import ROOT, execute


@pytest.mark.parametrize(
    "path, include, said",
    [
        ("src/plan/new.c", '"pmbench/run.h"', "belongs to run, which plan may not use"),
        ("src/report/new.c", "<pmbench/job.h>", "belongs to job"),
        ("src/run/new.c", '"pmbench/kinds.h"', "belongs to kinds"),
        ("include/pmbench/host.h", '"job.h"', "belongs to job"),
        ("src/kinds/hpc/new.c", '"../../run/thread.h"', "private to src/run"),
        ("src/kinds/hpc/new.c", '"../replay/replay.h"', "private to src/kinds/replay"),
        ("src/cli/new.c", '"../src/plan/planner.h"', "private to src/plan"),
        ("src/new/new.c", '"pmbench/base.h"', "no layer for new"),
    ],
)
def test_a_wrong_include_is_named(path, include, said):
    for name in ("include", "src"):
        shutil.copytree(ROOT / name, name)
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(f"#include {include}\n")
    (fault,) = execute([ROOT / "scripts/check-layers", "."]).expect(1).stdout.splitlines()
    assert fault.startswith(path) and said in fault
