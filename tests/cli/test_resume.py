"""--resume, and the lines that a run prints without a terminal."""

import json
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from test_replay import iolog

from support import (
    DESTROY,
    DONE,
    KIB,
    PMBENCH,
    REFUSED,
    ROOT,
    content,
    execute,
    job_file,
    make_file,
    mpirun,
    pmbench,
    strace,
    tool,
    wait_until,
    writing,
)

JOBS = "[global] size=16k stonewall repeat=2 [a] rw=write [b] rw=read [c] rw=write bs=8k"
JOURNAL = Path("r.json.journal")


def command(*args):
    return [PMBENCH, "run", "job.fio", "--output=r.json", *args]


def interrupt(call, when, *args, text=JOBS, sign="KILL"):
    """The signal comes at that call of any one thread."""
    job_file(text)
    arguments = [f"-etrace={call}", f"-einject={call}:signal={sign}:when={when}"]
    outcome = strace(command(*args), arguments=arguments)
    return outcome.expect((-signal.SIGKILL, 128 + signal.SIGTERM))


def after_steps(count, *args, **options):
    """The journal is synced at the start, and twice for each step."""
    return interrupt("fdatasync", 1 + 2 * count, *args, **options)


def resume(*args, status=DONE, env=None):
    return execute(command("--resume", *args), env).expect(status)


def result():
    return json.loads(Path("r.json").read_text())


def repeats():
    return [(job["jobname"], len(job["pmbench"]["repeats"])) for job in result()["jobs"]]


WHOLE = [("a", 2), ("b", 2), ("c", 2)]


@pytest.mark.parametrize("done", range(7))
def test_only_the_missing_steps_run(done):
    after_steps(done)
    calls = strace(command("--resume")).expect(DONE).named("pread64", "pwrite64")
    threads = {call.thread: call.path for call in calls}
    assert list(threads.values()) == ["a.0.0", "b.0.0", "c.0.0", "a.0.0", "b.0.0", "c.0.0"][done:]
    assert repeats() == WHOLE and not JOURNAL.exists()
    assert (result()["pmbench"]["complete"], result()["pmbench"]["resumes"]) == (True, 1)


def test_every_report_says_that_it_was_resumed():
    after_steps(2)
    assert "Resumed" in resume().stdout
    for name in ("markdown", "html"):
        assert "Resumed" in pmbench("report", "r.json", f"--output-format={name}").stdout


def test_a_resumed_run_can_be_interrupted_again():
    after_steps(1)
    after_steps(2, "--resume")
    with JOURNAL.open("ab") as journal:
        journal.write(bytes(5000) + b"\n{")
    resume()
    assert repeats() == WHOLE and result()["pmbench"]["resumes"] == 2


def test_a_run_that_was_told_to_stop_keeps_its_journal():
    interrupt("fdatasync", 4, sign="TERM").says("--resume")
    assert not result()["pmbench"]["complete"]
    resume()
    assert repeats() == WHOLE and not any(job["pmbench"]["partial"] for job in result()["jobs"])


@pytest.mark.parametrize(
    "args, env, cause",
    [
        (["--bs=2k"], {}, "job 'a', bs: 4k -> 2k"),
        (["--repeat=3"], {}, "repeat: 2 -> 3"),
        (["--section=a"], {}, "jobs"),
        ([], {"PMEM_NO_FLUSH": 1}, "machine differs in PMEM_NO_FLUSH: none -> 1"),
    ],
)
def test_another_run_is_refused_and_changes_nothing(args, env, cause):
    after_steps(2)
    before = content(JOURNAL)
    resume(*args, env=env, status=REFUSED).says(cause, "without --resume")
    assert content(JOURNAL) == before and not Path("r.json").exists()


@pytest.mark.parametrize(
    "mended, jobs",
    [("[c] rw=write bs=2k", "abc"), ("[d] size=32k [e] rw=write", "abde"), ("", "ab")],
)
def test_a_section_that_has_not_run_can_be_mended(mended, jobs):
    interrupt("fdatasync", 4, sign="TERM")
    first = result()["jobs"][0]["pmbench"]["repeats"][0]
    job_file(JOBS.replace("[c] rw=write bs=8k", mended))
    resume()
    assert repeats() == [(name, 2) for name in jobs] and result()["pmbench"]["complete"]
    assert result()["jobs"][0]["pmbench"]["repeats"][0] == first


def test_the_section_that_was_cut_short_can_be_mended_and_leaves_no_row():
    text = "[global] size=16k stonewall [a] [b] rw=write filename=f time_based runtime=50"
    job_file(text)
    before = make_file("f", 16 * KIB)
    with subprocess.Popen(command(), stdout=subprocess.DEVNULL) as child:
        wait_until(lambda: content("f") != before)
        child.send_signal(signal.SIGINT)
    assert result()["jobs"][1]["pmbench"]["partial"]
    mended = text.replace("f time_based runtime=50", "new size=32k repeat=2 unlink=new")
    after_steps(1, "--resume", text=mended)
    resume()
    assert repeats() == [("a", 1), ("b", 2)] and not os.path.exists("new")
    assert result()["jobs"][1]["write"]["io_bytes"] == 64 * KIB


def test_the_same_names_in_another_directory_are_refused():
    after_steps(2)
    os.mkdir("other")
    outcome = execute(
        ["env", "-Cother", PMBENCH, "run", "../job.fio", "--output=../r.json", "--resume"]
    )
    outcome.expect(REFUSED).says("directory")


def test_another_build_of_the_same_version_is_refused():
    own = re.search(r"Build ID: (\w+)", tool("readelf", "-n", PMBENCH))[1]
    Path("other").write_bytes(content(PMBENCH).replace(bytes.fromhex(own), bytes(len(own) // 2)))
    Path("other").chmod(0o755)
    after_steps(2)
    execute(["./other", *command("--resume")[1:]]).expect(REFUSED).says("another build", own)
    resume()
    assert result()["pmbench"]["build"] == own


def test_a_journal_of_the_last_release_opens_but_is_not_resumed():
    job_file(JOBS)
    shutil.copy(ROOT / "tests/data/formats/result-1-bookmarks.journal", JOURNAL)
    jobs = pmbench("report", JOURNAL, "--output-format=json", status=(DONE, 1, 3)).jobs
    assert [job["jobname"] for job in jobs] == ["a", "b"]
    resume(status=REFUSED).says("another build", "0.2.0")


@pytest.mark.parametrize("key", ["kernel", "governor"])
def test_another_machine_is_refused(key):
    after_steps(2)
    JOURNAL.write_text(re.sub(f'"{key}":"', f'"{key}":"other-', JOURNAL.read_text()))
    resume(status=REFUSED).says(f"{key}: other-")


def test_a_directory_that_is_no_longer_mounted_is_refused(memory_directory):
    os.symlink(memory_directory, "d")
    after_steps(2, "--directory=d")
    os.unlink("d")
    os.mkdir("d")
    resume("--directory=d", status=REFUSED).says("was on tmpfs")


def test_files_that_a_reboot_took_are_made_again(memory_directory):
    after_steps(4, f"--directory={memory_directory}")
    for path in memory_directory.iterdir():
        path.unlink()
    resume(f"--directory={memory_directory}")
    assert repeats() == WHOLE


def test_the_runs_own_files_are_still_its_own():
    make_file("old", 16 * KIB)
    text = "[global] stonewall filename=old:new size=32k [a] rw=write [b] unlink=new"
    after_steps(1, text=text)
    resume()
    assert sorted(os.listdir()) == ["job.fio", "old", "r.json"]


def test_a_half_filled_file_is_made_again_but_one_of_the_users_name_only_with_consent():
    interrupt("pwritev", 1, text="[a] filename=f size=1m")
    assert content("f") == bytes(1024 * KIB)
    os.utime(JOURNAL, (time.time() - 1,) * 2)  # or the two may share a tick of the clock
    resume(status=REFUSED).says("f unfinished", DESTROY)
    resume(DESTROY)
    assert bytes(8) not in content("f")


@pytest.mark.parametrize("how", [os.rename, shutil.copy])
def test_a_file_that_the_user_has_put_there_since_is_spared(how):
    after_steps(1, text="[global] stonewall filename=f size=32k [a] rw=write [b] [c] unlink=new")
    data = make_file("mine", 9)
    time.sleep(0.02)
    how("mine", "f")
    resume(status=REFUSED).says("move it away")
    os.rename("f", "kept")
    resume()
    assert content("kept") == data


def test_half_a_prefill_of_an_older_file_is_done_again():
    data = make_file("f", 4 * KIB)
    interrupt("pwritev", 1, text="[a] filename=f rw=write size=1m number_ios=1 offset=4k")
    resume(status=REFUSED).says("cut it back")
    resume(DESTROY)
    assert content("f").startswith(data) and bytes(8) not in content("f")


def test_an_old_journal_does_not_replace_a_newer_result():
    after_steps(1)
    time.sleep(0.02)
    execute(command()).expect(DONE)
    resume(status=REFUSED).says("newer")
    assert result()["pmbench"]["resumes"] == 0


def test_compare_lists_the_settings_and_the_medium_that_differ():
    after_steps(1)
    resume()
    other = result()
    other["pmbench"]["host"]["settings"]["governor"] = "other"
    other["jobs"][0]["pmbench"].update(medium_type="optane", persistent=True, interleave_ways=6)
    Path("other.json").write_text(json.dumps(other))
    # On a busy machine its points cannot be judged.
    text = pmbench("compare", "r.json", "other.json", status=(0, 3)).stdout
    assert re.search("governor: .* -> other", text) and "Resumed run" in text
    assert "-> Optane, 6-way interleaved, persistent" in text


def test_half_an_append_is_taken_back():
    text = "[log] rw=write file_append=1 size=16k repeat=2"
    after_steps(1, text=text)
    interrupt("pwrite64", 3, "--resume", text=text)
    assert os.path.getsize("log.0.0") == 24 * KIB
    resume()
    assert os.path.getsize("log.0.0") == 32 * KIB


def test_half_an_append_is_taken_back_after_one_that_ended_early():
    """The plan cannot know how far a limit lets an append come in each file."""
    text = "[log] rw=write file_append=1 size=64k nrfiles=2 number_ios=4 repeat=2"
    after_steps(1, text=text)
    interrupt("pwrite64", 3, "--resume", text=text)
    assert [os.path.getsize(f"log.0.{n}") for n in (0, 1)] == [12 * KIB] * 2
    resume()
    assert [os.path.getsize(f"log.0.{n}") for n in (0, 1)] == [16 * KIB] * 2


def test_a_dry_run_lists_what_is_left():
    after_steps(4)
    assert re.findall(r"^Point (\d)", resume("--dry-run").stdout, re.M) == ["2", "3"]


def test_with_no_journal_it_starts_afresh_but_spares_a_whole_result():
    job_file(JOBS)
    resume().says("afresh")
    before = content("r.json")
    resume(status=REFUSED).says("nothing to resume")
    assert content("r.json") == before and result()["pmbench"]["resumes"] == 0
    pmbench("run", "job.fio", "--resume", status=REFUSED).says("--output")


def test_the_newest_of_several_journals_is_taken():
    after_steps(1, "--bs=2k")
    after_steps(1)
    resume()
    assert JOURNAL.exists() and not Path("r.json.2.journal").exists()


def test_a_journal_without_bookmarks_is_refused_and_kept():
    job_file(JOBS)
    shutil.copy(ROOT / "tests/data/formats/result-1.journal", JOURNAL)
    resume(status=REFUSED).says("older pmbench")
    assert content(JOURNAL) == content(ROOT / "tests/data/formats/result-1.journal")


def test_a_run_that_is_still_going_is_left_alone():
    job_file(JOBS)
    with writing("f", "--output=r.json"):
        resume(status=REFUSED).says("still going")


def test_ranks_are_refused():
    job_file(JOBS)
    execute([*mpirun(2), *command("--resume")]).expect(REFUSED).says("mpirun")


def test_without_a_terminal_each_step_gets_a_plain_line():
    job = ["--ioengine=null", "--size=1m", "--time_based", "--runtime=1", "--rate_iops=100"]
    outcome = pmbench("run", *job, "--sweep.bs=4k,8k,16k")
    lines = re.findall(
        r"^\[(\d)/3\] .*bs=(\w+): .* IOPS, .*/s(?:; about 00:(\d\d) left)?$", outcome.stderr, re.M
    )
    assert [line[:2] for line in lines] == [("1", "4k"), ("2", "8k"), ("3", "16k")]
    assert int(lines[0][2]) >= 2 and int(lines[1][2]) >= 1 and not lines[2][2]
    assert "\033" not in outcome.stderr


def test_a_replay_resumes_only_with_the_same_trace():
    lines = ["a write 0 512", "a sync", "a write 0 512"]
    iolog(*lines)
    after_steps(1, text="[a] read_iolog=t repeat=3")
    iolog(*lines, "a sync")
    resume(status=REFUSED).says("jobs that have run differ", "traces")
    iolog(*lines)
    resume()
    assert repeats() == [("a", 3)]


def test_a_row_that_was_cut_short_is_never_the_best():
    job_file("[global] size=16k stonewall [a] [b] [cut] invalidate=0 loops=1000")
    execute(command()).expect(DONE)
    stored = result()
    stored["jobs"][2]["pmbench"]["partial"] = True
    Path("r.json").write_text(json.dumps(stored))
    table = pmbench("report", "r.json").stdout
    shares = dict(re.findall(r"^(a|b|cut) .*% +([\d.]+) +pread", table, re.M))
    assert set(shares) == {"a", "b"} and "1.00" in shares.values(), table


def stop_in_b(*args):
    text = "[global] size=16k stonewall [a] rw=write filename=fa [b] rw=randread filename=fb"
    job_file(f"{text} time_based runtime=1")
    with subprocess.Popen(command(*args), stderr=subprocess.PIPE) as child:
        next(line for line in child.stderr if line.startswith(b"[1/2]"))
        wait_until(Path("fb").exists)
        time.sleep(0.2)
        child.terminate()
        child.communicate()
    assert JOURNAL.exists() and Path("fb").exists()


def test_a_file_that_is_as_the_stopped_step_left_it_needs_no_consent():
    stop_in_b()
    resume()
    assert repeats() == [("a", 1), ("b", 1)]


def test_a_file_that_has_changed_since_the_stop_is_spared():
    stop_in_b()
    time.sleep(0.02)
    data = make_file("fb", 16 * KIB)
    resume(status=REFUSED).says("fb unfinished", DESTROY)
    assert content("fb") == data


def test_a_file_that_was_there_before_the_stopped_step_is_spared():
    after_steps(0, text="[global] size=16k stonewall [a] rw=write filename=fa [b] filename=fb")
    data = make_file("fb", 16 * KIB)
    time.sleep(0.02)
    stop_in_b("--resume")
    resume(status=REFUSED).says("fb unfinished", DESTROY)
    assert content("fb") == data


def test_a_run_that_was_to_verify_its_scratch_file_must_start_again():
    text = "[global] size=16k filename=f scratch=1 verify=md5 stonewall [a] rw=write [b] rw=read"
    after_steps(1, text=text)
    resume(status=REFUSED).says("is gone", "start again without --resume")
    execute(command()).expect(DONE)
    assert repeats() == [("a", 1), ("b", 1)]
