"""Many threads, files and points, large targets, and the limits of docs/job-files.md."""

import os
import resource
from pathlib import Path

import pytest

from support import KIB, MIB, job_file, need, pmbench, refused, run

GIB = 1 << 30
NULL = {"ioengine": "null", "rw": "read", "bs": "4k", "size": "16k"}
CAPPED = ["sh", "-c", f'ulimit -v {512 * KIB} && exec "$@"', "sh"]

unsanitized = pytest.mark.skipif(
    bool(os.environ.get("PMBENCH_SANITIZE")), reason="a sanitizer needs memory of its own"
)


def peak_bytes(**options):
    """Run a job, and return its outcome and its largest resident size."""
    need("/usr/bin/time")
    outcome = run(under=["/usr/bin/time", "-f", "%M", "-o", "peak"], **options)
    return outcome, int(Path("peak").read_text()) * KIB


@unsanitized
def test_a_thousand_threads_stay_within_their_memory():
    outcome, peak = peak_bytes(**NULL, numjobs=1000, group_reporting=1)
    assert outcome.job["read"]["total_ios"] == 4000
    assert peak < 16 * MIB + 1000 * (256 + 4) * KIB


@unsanitized
def test_memory_does_not_grow_with_the_target():
    options = {**NULL, "rw": "randread", "bs": "1m", "size": "1t"}
    outcome, peak = peak_bytes(**options)
    assert outcome.job["read"]["io_bytes"] == 1024 * GIB
    assert peak < 16 * MIB + 256 * KIB + MIB


@unsanitized
def test_a_file_costs_about_1400_bytes(memory_directory):
    """The kernel's count of resident pages moves by about 2% of that from run to run."""
    job = dict(ioengine="mmap", directory=memory_directory, filesize="4k", rw="write")
    _, least = peak_bytes(**job)
    outcome, peak = peak_bytes(nrfiles=10000, **job)
    assert outcome.job["write"]["total_ios"] == 10000
    assert peak - least - 10000 * 4 * KIB < 10000 * 1400 * 1.1


def test_each_of_many_files_is_written(memory_directory):
    count = min(2000, resource.getrlimit(resource.RLIMIT_NOFILE)[1] // 2)
    outcome = run(directory=memory_directory, nrfiles=count, filesize="4k", bs="4k", rw="write")
    assert outcome.job["write"]["total_ios"] == count
    assert [path.stat().st_size for path in memory_directory.iterdir()] == [4 * KIB] * count


def test_each_of_many_points_runs():
    seeds = ",".join(map(str, range(1, 51)))
    jobs = run(f"--sweep.randseed={seeds}", "--sweep.loops=1,2,3,4", **NULL).jobs
    assert sorted(job["read"]["total_ios"] for job in jobs) == sorted([4, 8, 12, 16] * 50)


def test_planning_two_sockets_of_630_gib_touches_nothing():
    files = [Path(f"{socket}.{number}") for socket in "ab" for number in range(63)]
    for path in files:
        path.touch()
        os.truncate(path, 10 * GIB)
    text = "[global] ioengine=fsdax emulate=1 rw=randread size=630g nrfiles=63 numjobs=24"
    for socket in "ab":
        text += f" [{socket}] filename=" + ":".join(f"{socket}.{number}" for number in range(63))
    plan = pmbench("run", job_file(text), "--dry-run").stdout
    assert plan.count(f"runs for {24 * 630 / 1024:.1f} TiB") == 2
    assert {(path.stat().st_size, path.stat().st_blocks) for path in files} == {(10 * GIB, 0)}


@unsanitized
@pytest.mark.parametrize(
    ("options", "limit"),
    [
        ({"numjobs": 4097}, "4,?096"),
        ({"cpus_allowed": 1024}, "1,?02[34]"),
        ({"nrfiles": 65537}, "65,?536"),
        ({"bs": "2g", "size": "4g"}, "1 ?G|1073741824"),
        ({"offset": "1024p"}, "1 ?E"),
        ({"runtime": "367d"}, "366|a year"),
        (
            {f"sweep.{key}": ",".join(map(str, range(1, 318))) for key in ("loops", "randseed")},
            "100,?000",
        ),
    ],
)
def test_an_option_past_its_limit_is_refused_in_little_memory(options, limit):
    refused(under=CAPPED, **{**NULL, **options}).says(limit)


@unsanitized
def test_threads_times_files_must_fit_in_memory():
    if os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") > 32 * GIB:
        pytest.skip("this machine has room for the most threads with the most files")
    job = {**NULL, "size": "256m", "numjobs": 4096, "nrfiles": 65536}
    refused(under=CAPPED, **job).says("32(.0)? GiB", "nrfiles")


@unsanitized
@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("[job]\n" + "; comment\n" * (4 * MIB // 10 + 1), "4 MiB"),
        ("".join(f"[job{number}]\n" for number in range(10001)), "10,?000"),
        ("[job]\ninclude 1.fio\n", "16"),
    ],
    ids=["bytes", "sections", "includes"],
)
def test_a_job_file_past_its_limit_is_refused_in_little_memory(text, limit):
    for depth in range(1, 18):
        Path(f"{depth}.fio").write_text(f"include {depth + 1}.fio\n" if depth < 17 else "")
    Path("job.fio").write_text(text)
    refused("job.fio", under=CAPPED, **NULL).says(limit)
