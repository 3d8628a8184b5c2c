"""An option that can have no effect gets a note or is refused, and never passes in silence."""

import pytest

from support import job_file, refused, run

JOB = dict(filename="f", rw="write", size="64k")


@pytest.mark.parametrize(
    "option, more",
    [
        ("segments=2", {}),
        ("particles=7", {}),
        ("mpi_hints=cb_nodes=1", {}),
        ("rwmixread=80", {}),
        ("norandommap=1", {}),
        ("do_verify=0", {}),
        ("thinktime_blocks=2", {}),
        ("nrfiles=2", {}),
        ("time_based=1", {}),
        ("iodepth=8", {}),
        ("prefault=0", {}),
        ("cpus_allowed_policy=split", {}),
        ("fsync=1", dict(rw="read")),
        ("store=cached", dict(rw="read")),
        ("fdatasync=1", dict(ioengine="fsdax", emulate=1)),
        ("loops=2", dict(time_based=1, runtime=0.01)),
        ("size=64k", dict(layout="mpi-io-test", bs="4k")),
    ],
)
def test_an_idle_option_gets_a_note(option, more):
    run(f"--{option}", **{**JOB, **more}).says(f"note: {option.split('=')[0]} has no effect")


def test_a_global_option_needs_only_one_section_that_uses_it():
    text = "[global] filename=f size=64k fsync=4 stonewall [a] rw=write [b] rw=read"
    assert "no effect" not in run(job_file(text)).stderr
    run(job_file(text), "--section=b").says("fsync has no effect")


@pytest.mark.parametrize(
    "option", ["loops=1", "nrfiles=1", "range=shared", "exitall=0", "offset=0"]
)
def test_a_layout_takes_the_usual_value_of_any_option(option):
    outcome = run(f"--{option}", layout="ior", size="64k", bs="4k")
    assert [job["pmbench"]["tool"] for job in outcome.jobs] == ["IOR", "IOR"]
    assert "note" not in outcome.stderr


@pytest.mark.parametrize("option", ["store=cached", "copy=sse2", "collective=1", "dax=0"])
def test_what_cannot_be_honoured_is_refused(option):
    refused(f"--{option}", **JOB).says(option.split("=")[0])


@pytest.mark.parametrize("layout", ["ior", "hacc", "mpi-io-test"])
@pytest.mark.parametrize("option", ["rate", "rate_iops", "thinktime"])
def test_a_layout_refuses_a_pace(layout, option):
    refused(layout=layout, **{option: 100}).says(option)


@pytest.mark.parametrize(
    "flag, thousands",
    [
        ("number_ios=1.000", "1000"),
        ("min.iops=100.000", "100000"),
        ("min.iops=12.500", "12500"),
        ("min.bw=1.200MB/s", "1200"),
        ("thinktime=1.500", "1500"),
        ("size=1.000m", "1000"),
    ],
)
def test_a_point_that_may_mark_thousands_is_refused(flag, thousands):
    refused(f"--{flag}", ioengine="null").says("ambiguous", f"write {thousands} for")


def test_a_point_that_cannot_mark_thousands_is_a_decimal_one():
    assert run(ioengine="null", size="1.125m").job["read"]["io_bytes"] == 1152 * 1024
    assert run(ioengine="null", number_ios="2.0000").job["read"]["total_ios"] == 2


@pytest.mark.parametrize("option", ["slat_percentiles", "disk_util", "bwavgtime"])
def test_a_figure_that_will_be_missing_gets_a_note(option):
    run(f"--{option}=1", ioengine="null", size="4k").says(f"note: .*{option} has no effect")
    assert option not in run(f"--{option}=0", ioengine="null", size="4k").stderr
