"""What release 0.2.0 did and wrote, which every later one has to repeat and to read.

`pmbench verify` replays a run to find its writes, so the offsets of a job must never change.
"""

import hashlib
import json
import re
import shutil
from collections import defaultdict
from pathlib import Path

import pytest

from support import CHECK_FAILED, FAILED, MIB, ROOT, content, job_file, pmbench, trace

SAMPLES = ROOT / "tests/data/formats"
RANDOM = "[global] ioengine=psync rw=randwrite bs=512 size=64k number_ios=24"
LAYOUT = "[a] ioengine=psync numjobs=3"

RUNS = {
    f"{RANDOM} [a]": "47759534566766ec",
    f"{RANDOM} [a] numjobs=3": "7f20c483271073b9",
    f"{RANDOM} [a] [b] numjobs=2 [c]": "0784e8b93f351ae6",
    f"{RANDOM} [a] [b] stonewall [c] numjobs=2 [d] stonewall": "d54d56de74dd5679",
    f"{RANDOM} [a] ioengine=devdax optional=1 [b]": "03a1d8f249137b5f",
    f"{RANDOM} [a] repeat=3 numjobs=2": "449fb82f4134302c",
    f"{RANDOM} repeat=2 [a] [b] [c] stonewall": "dade580f1fa7f788",
    f"{RANDOM} [a] randseed=7 loops=2 [b] randseed=7 norandommap": "55f236b74bfa0e6e",
    f"{RANDOM} [a] sweep.bs=512,1k sweep.numjobs=1,2": "9727216978e450e5",
    f"{RANDOM} [a] rw=randrw nrfiles=3 file_service_type=random": "1dc4e819f7f763c9",
    f"{RANDOM} [a] filename=f numjobs=2 offset=8k offset_increment=64k": "c4f15f9fc05559b7",
    f"{RANDOM} [a] filename=f numjobs=4 range=split": "a5156d9ed0b1c72b",
    "[a] ioengine=psync rw=randwrite nrfiles=4 filesize=16k-64k numjobs=2": "d7da1c977e127435",
    f"{LAYOUT} layout=ior bs=4k size=16k segments=3 filename=f": "ca898e0004f5e0f5",
    f"{LAYOUT} layout=ior bs=4k size=16k segments=2": "6dffd94ab003d8bf",
    f"{LAYOUT} layout=hacc particles=100 filename=f rw=write": "d8c14e7613b88efa",
    f"{LAYOUT} layout=hacc particles=100 filename=f": "4ff83890df25122d",
    f"{LAYOUT} layout=hacc particles=100": "4bbe68ee9ebf2b19",
    f"{LAYOUT} layout=mpi-io-test bs=8k segments=4 filename=f": "630c96d538897691",
}


def sequences(job):
    """What each thread did to each file. Threads have no order, so these are sorted."""
    found = defaultdict(list)
    for call in trace(job_file(job)).named("pread64", "pwrite64"):
        # That release did not read HACC-IO's header.
        if (call.name, call.size, call.offset) != ("pread64", 24 * MIB, 0):
            found[call.thread].append((call.path, call.name, call.size, call.offset))
    assert found
    return sorted(found.values())


def copy_sample(stem):
    for path in SAMPLES.glob(f"{stem}.*"):
        shutil.copy(path, ".")


def digest(value):
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


@pytest.mark.parametrize("job", RUNS)
def test_a_run_makes_the_released_calls(job):
    assert digest(sequences(job)) == RUNS[job]


def test_a_ramp_and_its_window_start_as_released():
    """The clock decides how long the ramp goes on, so only its start is compared."""
    threads = sequences(f"{RANDOM} [a] numjobs=2 ramp_time=500ms thinktime=1ms")
    assert all(len(calls) >= 2 + 24 for calls in threads)
    assert digest([calls[:2] + calls[-24:] for calls in threads]) == "766a8652ae775e38"


@pytest.mark.parametrize(
    "name, sector_bytes, sectors",
    [("threads", 512, 3 * 6), ("sections", 128, 3 * 10), ("layout", 512, 3 * 2 * 2)],
)
def test_released_data_verifies_and_every_lost_sector_is_found(name, sector_bytes, sectors):
    copy_sample(f"verify-1-{name}")
    job, path = f"verify-1-{name}.fio", Path(f"verify-1-{name}.data")
    data = content(path)
    written = [at for at in range(0, len(data), sector_bytes) if data[at : at + 4] == b"PMBV"]
    assert len(written) == sectors
    summary = pmbench("verify", job).stdout
    assert re.search(r"Sectors: [1-9]\d* good, 0 torn, 0 misplaced, 0 corrupt, 0 never", summary)
    path.write_bytes(bytes(len(data)))
    lost = re.findall(r"offset (\d+):", pmbench("verify", job, status=FAILED).stdout)
    assert sorted(set(map(int, lost))) == written


def test_a_skewed_writer_beside_released_stamps_is_retraced_as_released():
    copy_sample("verify-1-skewed")
    stamps = content("verify-1-skewed.data").count(b"PMBV")
    assert 0 < stamps < 64
    assert f"Sectors: {stamps} good" in pmbench("verify", "verify-1-skewed.fio").stdout

    # After an upgrade, the writer takes other blocks. Those are in doubt, but they are not bad.
    pmbench("run", "verify-1-skewed.fio", "--section=skewed")
    assert content("verify-1-skewed.data").count(b"PMBV") < stamps
    pmbench("verify", "verify-1-skewed.fio", status=CHECK_FAILED).says("write is missing")


def test_a_file_that_has_no_stamp_left_goes_by_the_release_of_the_others():
    copy_sample("verify-1-gone")
    stamps = [content(f"verify-1-gone.{thread}").count(b"PMBV") for thread in range(2)]
    assert min(stamps) == 0 < max(stamps)
    assert f"Sectors: {sum(stamps)} good" in pmbench("verify", "verify-1-gone.fio").stdout


def test_skewed_writers_keep_the_sequences_of_their_tables():
    copy_sample("verify-1-tables")
    stamps = content("verify-1-tables.data").count(b"PMBV")
    assert 64 < stamps < 256
    assert f"Sectors: {stamps} good" in pmbench("verify", "verify-1-tables.fio").stdout


def assert_holds(new, old, where=""):
    """A later release may add keys to a document, but it keeps every value."""
    if isinstance(old, dict):
        for key, value in old.items():
            assert_holds(new[key], value, f"{where}.{key}")
    elif isinstance(old, list):
        assert len(new) == len(old), where
        for index, value in enumerate(old):
            assert_holds(new[index], value, f"{where}[{index}]")
    else:
        assert new == (pytest.approx(old) if isinstance(old, float) else old), where


@pytest.mark.parametrize("suffix", ["json", "journal"])
def test_a_released_result_opens_whole(suffix):
    stored = json.loads((SAMPLES / "result-1-study.json").read_text())
    assert stored["pmbench"]["skipped"] and len(stored["jobs"]) == 3
    assert all(job["pmbench"]["warnings"] for job in stored["jobs"])
    path = SAMPLES / f"result-1-study.{suffix}"
    loaded = pmbench("report", path, "--output-format=json").json
    assert_holds(loaded["jobs"], stored["jobs"])
    assert_holds(loaded["pmbench"]["skipped"], stored["pmbench"]["skipped"])
    if suffix == "json":
        assert_holds(loaded, stored)
