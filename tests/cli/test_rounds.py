"""Modes take turns in rounds, and repeat=auto goes on until they are decided."""

import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
from test_resume import after_steps, repeats, result, resume

from support import (
    DONE,
    REFUSED,
    finish,
    job_file,
    mpirun,
    pmbench,
    run,
    run_command,
    strace,
    trace,
)

MODES = "sector-cached", "fsdax-cached", "fsdax-dax"
TINY = "[global] size=16k emulate=1 scratch=1 stonewall rw=read "


def sections(*modes):
    return " ".join(f"[{mode}] mode={mode} filename={mode}" for mode in modes)


def turns(outcome):
    """The files that were read, in order, as strace saw it."""
    threads = {call.thread: call.path for call in outcome.named("pread64")}
    return [re.search("|".join(MODES), path)[0] for path in threads.values()]


def test_every_second_round_goes_backwards_on_new_files():
    outcome = trace(job_file(TINY + sections(*MODES)), repeat=3)
    assert turns(outcome) == [*MODES, *MODES[::-1], *MODES]
    assert [len(job["pmbench"]["repeats"]) for job in outcome.jobs] == [3] * 3
    command = run_command(["job.fio"], dict(repeat=3))
    log = strace(command, arguments=["-etrace=unlink,unlinkat"]).expect(DONE).log
    assert len(re.findall(r'fsdax-dax".* = 0', log)) == 3
    assert os.listdir() == ["job.fio"]


def test_the_dry_run_has_the_order_of_the_run():
    job = job_file(TINY + sections(*MODES))
    plan = pmbench("run", job, "--dry-run=json").json
    assert [step["point"] for step in plan["steps"]] == [0, 1, 2, 2, 1, 0] * 2
    assert plan["write_bytes"] is None
    assert "within a budget of 30 min" in pmbench("run", job, "--dry-run").stdout


def test_a_reader_follows_its_writer_in_a_backward_round_too():
    text = "[global] size=16k filename=f verify=xxhash [w] rw=write [r] stonewall rw=read"
    outcome = run(job_file(text), "--sweep.mode=all", emulate=1, repeat=2)
    good = [job["pmbench"]["good_sectors"] for job in outcome.jobs if job["jobname"] == "r"]
    assert good == [8] * 6


def slowed(slow, *args, **options):
    """strace holds each read of the @slow modes' files for 20 ms."""
    for mode in MODES:
        Path(mode).write_bytes(os.urandom(4096))
    text = "[global] size=4k emulate=1 scratch=0 stonewall rw=read " + sections(*MODES)
    arguments = ["-etrace=pread64", "-einject=pread64:delay_exit=20000"]
    arguments += [word for mode in slow for word in ("-P", Path(mode).resolve())]
    return strace(run_command([job_file(text), *args], options), arguments=arguments).expect(DONE)


def rounds_of(outcome):
    return [len(job["pmbench"]["repeats"]) for job in outcome.jobs]


def test_a_clear_winner_ends_the_run_by_itself():
    outcome = slowed(MODES[:2])
    plain = outcome.json["pmbench"]["recommendation"][1]
    assert (plain["mode"], plain["outcome"]) == ("fsdax-dax", "faster")
    assert plain["interval"][0] > 1 and 4 <= plain["rounds"] <= 12


def test_a_mode_that_has_lost_is_measured_no_more():
    outcome = slowed(MODES[:1], "--budget=10")
    lost, *others = rounds_of(outcome)
    assert 4 <= lost <= 12 and others[0] == others[1] >= lost
    if others[0] > lost:
        outcome.says(r"after round \d+ .* of the budget of 10 s, fsdax-cached and fsdax-dax go on")


def test_a_budget_that_runs_out_names_no_winner():
    outcome = slowed(MODES[:2], "--budget=10ms").says("a decision needs four rounds")
    plain = outcome.json["pmbench"]["recommendation"][1]
    assert rounds_of(outcome) == [1] * 3
    assert (plain["mode"], plain["outcome"]) == ("sector-cached", "undecided")
    Path("r.json").write_text(outcome.stdout)
    text = pmbench("report", "r.json").stdout
    assert "Undecided: take the safer mode, sector-cached." in text and "larger --budget" in text


@pytest.mark.parametrize("count", [1, 2, 5])
def test_a_given_repeat_is_obeyed(count):
    assert rounds_of(slowed(MODES[:2], repeat=count)) == [count] * 3


def test_a_run_of_one_mode_runs_once():
    assert rounds_of(run(job_file(TINY + sections("fsdax-dax")))) == [1]


def test_a_log_keeps_a_run_out_of_rounds_and_that_is_said():
    job = job_file(TINY + sections(*MODES))
    outcome = run(job, write_lat_log="log").says("cannot repeat until it is decided.*a log")
    assert rounds_of(outcome) == [1] * 3
    assert not any(job["pmbench"]["work"]["in_rounds"] for job in outcome.jobs)


@pytest.mark.parametrize("flag", ["--budget=soon", "--budget=0", "--repeat=automatic"])
def test_a_bad_budget_or_repeat_is_refused(flag):
    pmbench("run", job_file(TINY + sections(*MODES)), flag, status=REFUSED).says(flag[2:8])


@pytest.mark.parametrize("done", [1, 3, 4, 8, 11])
def test_a_killed_run_goes_on_in_its_round(done):
    after_steps(done, "--repeat=4", text=TINY + sections(*MODES))
    command = run_command(["job.fio", "--repeat=4", "--output=r.json", "--resume"], {})
    assert (
        turns(strace(command).expect(DONE)) == [*MODES, *MODES[::-1], *MODES, *MODES[::-1]][done:]
    )
    assert repeats() == [(mode, 4) for mode in MODES]
    assert sorted(os.listdir()) == ["job.fio", "r.json"]


def test_a_killed_automatic_run_keeps_its_rounds_and_ends():
    after_steps(7, text=TINY + sections(*MODES[1:]))
    lines = [json.loads(line) for line in Path("r.json.journal").read_text().splitlines()]
    before = [line["pmbench"]["repeats"][0] for line in lines if "jobname" in line]
    resume("--budget=10")
    after = [repeat for job in result()["jobs"] for repeat in job["pmbench"]["repeats"]]
    assert len(before) == 7 and all(repeat in after for repeat in before)
    (count,) = {count for _, count in repeats()}
    assert count >= 4 and count % 2 == 0 and result()["pmbench"]["complete"]


def test_a_turn_that_a_signal_cuts_short_costs_its_mode_no_rounds():
    job = job_file(TINY + sections(*MODES) + " runtime=0.3 time_based")
    command = run_command([job], dict(repeat=9))
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True) as child:
        # The next turn is the long one.
        next(line for line in child.stderr if "fsdax-cached" in line and "round 3" in line)
        time.sleep(0.1)
        child.terminate()
        outcome = finish(child).expect(128 + signal.SIGTERM)
    assert not any(job["pmbench"]["partial"] for job in outcome.jobs)
    assert min(rounds_of(outcome)) >= 2 and not outcome.json["pmbench"]["complete"]


def test_ranks_agree_on_the_rounds():
    modes = "--sweep.mode=fsdax-cached,fsdax-dax"
    outcome = run(modes, "--budget=2", size="64k", emulate=1, group_reporting=1, under=mpirun(2))
    assert len(set(rounds_of(outcome))) == 1
    assert [len(job["pmbench"]["ranks"]) for job in outcome.jobs] == [2, 2]
