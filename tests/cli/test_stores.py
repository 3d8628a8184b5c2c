"""The stores that `method` names are the ones in the binary; and a chase writes nothing."""

import functools
import platform
import re
from pathlib import Path

import pytest

from support import (
    KIB,
    MIB,
    PMBENCH,
    changed_blocks,
    content,
    make_file,
    need_engine,
    refused,
    run,
    tool,
    trace,
)

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="these are x86 stores")

MAPPED = dict(ioengine="fsdax", emulate=1, filename="f")
FLUSHES = ["clwb", "clflushopt", "clflush"]
STORES = ["nt", *FLUSHES, "cached"]
REGISTERS = {"sse2": "xmm", "avx2": "ymm", "avx512": "zmm"}
FLAGS = {**{name: name for name in [*FLUSHES, "sse2", "avx2"]}, "avx512": "avx512f"}
MISSING = {
    name for name, flag in FLAGS.items() if flag not in Path("/proc/cpuinfo").read_text().split()
}


def need_instructions(*names):
    for name in MISSING.intersection(names):
        pytest.skip(f"this CPU lacks {name}")


@functools.cache
def loops():
    """The address and size of each loop, by its source file and its name."""
    found, source = {}, None
    for line in tool("objdump", "-t", PMBENCH).splitlines():
        words = line.split()
        if "df" in words:
            source = Path(words[-1]).stem
        elif re.search(r"_(whole_(un)?timed|walk)$", line):
            found[source, words[-1]] = int(words[0], 16), int(words[-2], 16)
    return found


def code_of(copy, name):
    start, size = loops()[copy, name]
    span = [f"--start-address={start}", f"--stop-address={start + size}"]
    return tool("objdump", "-d", "--no-show-raw-insn", *span, PMBENCH)


def disassemble(copy, name):
    """The steps that a loop takes, in the words of `method`."""
    code = code_of(copy, name)
    streamed = set(re.findall(r"\tv?movnt\w+ +%([a-z]+)", code))
    stored = set(re.findall(r"\tv?mov(?:dq|[au]p)\w+ +%([xyz]mm)\d+,\S*\(", code))
    # A timed loop's reads, and its bookkeeping, may use narrower cached stores.
    register, *others = streamed or [max(stored)]
    assert not others, "non-temporal stores of several widths"
    (width,) = (key for key, value in REGISTERS.items() if value == register)
    ordering = [step for step in [*FLUSHES, "sfence", "mfence"] if re.search(rf"\t{step}\b", code)]
    return [f"{width} {'nt' if streamed else 'cached'}", *ordering]


def steps(copy, store, timed):
    flush = [store] if store in FLUSHES else []
    kind = "nt" if store == "nt" else "cached"
    return [f"{copy} {kind}", *flush, "sfence", *(["mfence"] if timed else [])]


@pytest.mark.parametrize("store", STORES)
@pytest.mark.parametrize("copy", REGISTERS)
def test_each_loop_has_its_own_instructions_and_no_others(copy, store):
    assert disassemble(copy, f"{store}_whole_untimed") == steps(copy, store, False)
    assert disassemble(copy, f"{store}_walk") == steps(copy, store, False)
    assert disassemble(copy, f"{store}_whole_timed") == steps(copy, store, True)


@pytest.mark.parametrize("store", STORES)
@pytest.mark.parametrize("copy", REGISTERS)
def test_method_matches_the_disassembly(copy, store):
    need_instructions(copy, store)
    before = make_file("f", 64 * KIB)
    job = dict(rw="write", bs=320, offset=640, size=3200, copy=copy, store=store, **MAPPED)
    each, off = run("--sweep.timing=each,off", **job).jobs
    for result, loop in ((each, "whole_timed"), (off, "walk")):
        method = result["pmbench"]["method"].split(" + ")
        assert method == disassemble(copy, f"{store}_{loop}")
    assert changed_blocks(before, content("f"), 16) == list(range(640, 3840, 16))


@pytest.mark.parametrize("copy", REGISTERS)
def test_every_timestamp_is_fenced(copy):
    """A bare RDTSC does not wait for the load, and shows DRAM at 20 ns."""
    stamps = re.findall(r"\t(rdtscp?)\s*\n.*\t(\w+)", code_of(copy, "nt_whole_timed"))
    assert set(stamps) == {("rdtscp", "lfence")}


def test_clocksource_cpu_does_not_unfence_the_timer():
    job = dict(rw="randread", bs=128, size="64k", **MAPPED)
    plain, cpu = (run(**job, **clock).json["pmbench"] for clock in ({}, dict(clocksource="cpu")))
    assert cpu["host"]["timer"] == plain["host"]["timer"] in ("rdtscp + lfence", "clock_gettime")


@pytest.mark.parametrize("store", STORES)
def test_partial_lines_are_written_exactly(store):
    need_instructions(store)
    before = make_file("f", 4 * KIB)
    outcome = run(rw="write", bs=200, offset=200, size=1000, store=store, **MAPPED)
    assert changed_blocks(before, content("f"), 8) == list(range(200, 1200, 8))
    assert ("part lines" in outcome.facts["method"]) == (store == "nt")


@pytest.mark.parametrize("order", [dict(), dict(norandommap=1)])
def test_every_timing_writes_the_blocks_that_strace_sees_psync_write(order):
    job = dict(rw="randwrite", bs=256, size=3 * MIB, number_ios=5000, filename="f", **order)
    make_file("f", 3 * MIB)
    offsets = sorted(set(trace(**job).offsets("pwrite64")))
    for timing in ("each", "sampled", "off"):
        before = make_file("f", 3 * MIB)
        assert run(timing=timing, **{**MAPPED, **job}).job["write"]["total_ios"] == 5000
        assert changed_blocks(before, content("f"), 256) == offsets


def test_long_reads_are_libcs_unless_the_job_names_its_copy():
    def method(**options):
        return run(rw="read", size="128k", **MAPPED, **options).facts["method"]

    assert method(bs="64k") == "memcpy"
    assert method(bs="64k", copy="sse2") == "sse2 loads"
    assert method(bs="32k").endswith(" loads")


@pytest.mark.parametrize("copy", REGISTERS)
def test_loads_into_registers_have_the_kernels_width(copy):
    """tests/unit/test_instructions.c follows each load, on the kernels that this CPU can run."""
    code = code_of(copy, "registers_walk")
    loaded = set(re.findall(r"\tv?mov(?:dq|[au]p)\w+ +\S*\((?!%r[sb]p|%rip).*\),%([xyz]mm)", code))
    assert max(loaded) == REGISTERS[copy]
    assert "memcpy" not in code


@pytest.mark.parametrize(
    ("options", "method"),
    [
        (dict(), "sse2 loads + prefetch"),
        (dict(prefetch=0), "sse2 loads"),
        (dict(load="registers"), "sse2 loads into registers + prefetch"),
        (dict(load="registers", timing="each"), "sse2 loads into registers"),
        (dict(load="registers", rw="read", bs="64k"), "sse2 loads into registers"),
        (dict(load="registers", bs=8), "word loads into registers"),
        (
            dict(load="registers", blockalign=8),
            "sse2 loads into registers (part lines: word loads)",
        ),
        (dict(refill_buffers=1), "sse2 loads"),
    ],
)
def test_method_says_how_it_reads(options, method):
    job = dict(rw="randread", bs=256, size="128k", timing="sampled", copy="sse2", **MAPPED)
    assert run(**{**job, **options}).facts["method"] == method


@pytest.mark.parametrize(
    "options",
    [
        {},
        dict(rw="randrw"),
        dict(bs="64k", load="registers"),
        dict(rw="read"),
        dict(rw="chase", bs=64),
        dict(timing="each"),
        dict(bs=100),
        dict(bs="64k"),
        dict(ioengine="mmap"),
        dict(ioengine="psync", load="registers"),
    ],
)
def test_turning_prefetch_off_changes_the_method_or_gets_a_note(options):
    job = {**MAPPED, "rw": "randread", "bs": 256, "size": "128k", "timing": "off", **options}
    on, off = run(**job), run(prefetch=0, **job)
    assert "prefetch" not in off.facts["method"]
    assert ("prefetch" in on.facts["method"]) != ("prefetch has no effect" in off.stderr)


def test_verify_sees_the_data_of_a_job_that_loads_into_registers():
    job = dict(rw="randrw", size="256k", timing="off", verify="crc32c", load="registers", **MAPPED)
    assert run(**job).job["error"] == 0


def test_method_says_how_often_it_fences():
    job = dict(rw="write", size="64k", timing="off", **MAPPED)
    never, eighth = (j["pmbench"]["method"] for j in run("--sweep.fence_every=0,8", **job).jobs)
    assert "fence" not in never
    assert re.search(r"sfence\D+8", eighth)


def test_a_missing_instruction_is_refused():
    if not MISSING:
        pytest.skip("this CPU has every instruction")
    before = make_file("f", 64 * KIB)
    for name in MISSING:
        option = "copy" if name in REGISTERS else "store"
        refused(rw="write", **{option: name}, **MAPPED).says(name, "CPU")
    assert content("f") == before


@pytest.mark.parametrize("timing", ["each", "sampled", "off"])
def test_a_chase_writes_nothing(timing):
    before = make_file("f", MIB)
    modified = Path("f").stat().st_mtime_ns
    job = run(rw="chase", timing=timing, **MAPPED).job
    assert (job["read"]["total_ios"], job["read"]["io_bytes"]) == (MIB // 64, MIB)
    assert job["write"]["total_ios"] == 0
    assert (content("f"), Path("f").stat().st_mtime_ns) == (before, modified)


def test_a_chase_needs_a_mapping():
    refused(rw="chase", ioengine="psync", size="64k").says("chase")


def pmdk_as(library, release):
    """An environment that loads a copy of this machine's library, which states that release."""
    loaded = re.search(rf"{library}\.so\S* => (\S+)", tool("ldd", PMBENCH))
    if not loaded:
        pytest.skip(f"this build has no {library}")
    data = Path(loaded[1]).read_bytes()
    stated = re.search(rb"src version: [^\0]+", data)[0]
    patched = f"src version: {release}".encode().ljust(len(stated), b"\0")
    assert len(patched) == len(stated)
    Path(Path(loaded[1]).name).write_bytes(data.replace(stated, patched))
    return {"LD_LIBRARY_PATH": Path.cwd()}


@pytest.mark.parametrize(
    "library, options",
    [
        ("libpmem", dict(ioengine="libpmem", direct=1, sync=1)),
        ("libpmem", dict(ioengine="pmemblk")),
        ("libpmem2", dict(ioengine="fsdax", copy="libpmem2")),
    ],
)
def test_a_pmdk_without_its_fence_makes_no_durable_copy(library, options):
    need_engine(options["ioengine"])
    job = dict(filename="f", size="64k", emulate=1, **options)
    refused(rw="write", env=pmdk_as(library, "1.10"), **job).says("lacks an SFENCE", "upgrade")
    run(rw="write", env=pmdk_as(library, "1.9.3"), **job)
    run(rw="read", env=pmdk_as(library, "1.10"), **job)
