"""A command as the job: its directory, its figure, its user, and all that it leaves running."""

import csv
import json
import os
import pwd
import random
import resource
import signal
import subprocess
from pathlib import Path

import pytest
from test_checks import junit, metrics

from support import (
    CHECK_FAILED,
    CPUS,
    DONE,
    FAILED,
    PMBENCH,
    REFUSED,
    ROOT,
    environment,
    execute,
    finish,
    job_file,
    need,
    pmbench,
    strace,
    wait_until,
)

FIGURE = "--figure=n = ([0-9.]+)"
MODES = ["sector-cached", "fsdax-cached", "fsdax-dax"]
EVERY_MODE = "--sweep.mode=all", "--emulate=1"
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")


def command(script, *flags):
    return [PMBENCH, "run", "--output-format=json", *flags, "--", "sh", "-c", script]


def shell(script, *flags, status=DONE, env=None):
    return execute(command(script, *flags), {"HERE": os.getcwd(), **(env or {})}).expect(status)


def in_turn(*scripts):
    """Does the first of these on its first call, and so on, round and round."""
    cases = "".join(f"{i}) {script};; " for i, script in enumerate(scripts))
    count = f'$(($(cat "$HERE/calls" 2>/dev/null | wc -l) % {len(scripts)}))'
    return f'n={count}; echo >>"$HERE/calls"; touch f; case $n in {cases}esac'


def figures(*numbers):
    return in_turn(*(f"echo n = {number}" for number in numbers))


def test_each_repeat_has_a_fresh_prepared_directory_and_nothing_is_left():
    os.mkdir("d")
    Path("d/mine").write_text("kept")
    script = '[ "$PMBENCH_DIRECTORY" = "$(pwd -P)" ] && echo $(ls -A) $(pwd) >>"$HERE/seen"'
    script += '; mkdir -p a/b; ln -s "$HERE/d/mine" "$HERE/d" a/b; touch .new; chmod 0 a/b a'
    shell(script, "--directory=d", "--prepare=touch loaded", "--repeat=2")
    for line in Path("seen").read_text().splitlines():
        assert line.startswith(f"loaded {os.getcwd()}/d/")
    assert os.listdir("d") == ["mine"] and Path("d/mine").read_text() == "kept"


def test_the_preparation_is_synced_and_is_outside_the_clock():
    words = command("touch f; sleep 0.1", "--prepare=sleep 1.5")
    outcome = strace(words, arguments=["-etrace=syncfs"]).expect(DONE)
    assert "syncfs(" in outcome.log
    assert 0.1 <= outcome.facts["figure"] < 1.5 and outcome.facts["work"]["lower_is_better"]


def test_scripts_are_found_where_pmbench_was_started(monkeypatch):
    os.mkdir("it's here")
    monkeypatch.chdir("it's here")
    for name, text in (("load.sh", "echo n = $1 >f"), ("bench.sh", 'cat f; [ "$1" = "a; b" ]')):
        Path(name).write_text(f"#!/bin/sh\n{text}\n")
        Path(name).chmod(0o755)
    words = "--prepare=./load.sh 7", FIGURE, "--output-format=json", "--", "./bench.sh", "a; b"
    assert pmbench("run", *words).facts["figure"] == 7


@pytest.mark.parametrize("pattern", ["n = ([0-9.]+)", "([0-9.]+) tps", r"n = (\S+) tps"])
@pytest.mark.parametrize(
    "printed, value",
    [
        ("1234.5", 1234.5),
        ("1,234.5", 1234.5),
        ("1,234,567", 1234567),
        ("1.2e4", 12000),
        ("1.5E-07", 1.5e-7),
        ("1.2e+04", 12000),
        *[(bad, None) for bad in "1,234 1,5 1.234,5 12,34.5 1.2.3 0 -5 nan 12k 1e999".split()],
    ],
)
def test_a_figure_is_read_rightly_or_refused(pattern, printed, value):
    script = f"touch f; echo n = {printed} tps"
    outcome = shell(script, f"--figure={pattern}", status=DONE if value else FAILED)
    assert outcome.facts["figure"] == value


@pytest.mark.parametrize(
    "output, pattern, value",
    [
        (r"n = 1\nn = 2, n = 3.\nbye", "n = ([0-9.]+)", 3),
        (r"n = 1\rn = 2\r\n", "^n = ([0-9]+)$", 2),
        ("120,345.5", "^([0-9]+),", 120),
        ("n = 1,234.5 x", "n = ([0-9.]+).*", 1234.5),
        ("1234.5 ops", ".*([0-9.]+) ops", 1234.5),
        ("p99:123.4 us", "p99:([0-9.]+)", 123.4),
        ("4 234.5 ops", "4 ([0-9.]+) ops", 234.5),
        ("a-5 ops", "([0-9.]+) ops", 5),
        (r"\0\377 n = 4", "n = ([0-9]+)", 4),
    ],
)
def test_the_last_match_counts(output, pattern, value):
    script = f"touch f; head -c 300000 /dev/zero | tr '\\0' x; printf '\\n{output}' >&2"
    assert shell(script, f"--figure={pattern}").facts["figure"] == value


@pytest.mark.parametrize("pattern", ["n = ([0-9.]+)", "([0-9.]+) tps"])
@pytest.mark.parametrize(
    "printed", ["1 234.5", "1'234.5", "1\u202f234", "1_234", "1m2.5", "1:02.5"]
)
def test_a_piece_of_a_number_is_never_the_figure(pattern, printed):
    outcome = shell(f'touch f; echo "n = {printed} tps"', f"--figure={pattern}", status=FAILED)
    outcome.says("not clearly a number")


def test_only_the_end_of_a_flood_is_kept():
    flood = "touch f; yes n = 12345 | head -c 40000000; echo n = 7"
    assert shell(flood, FIGURE).facts["figure"] == 7
    assert len(shell(f"{flood}; false", status=FAILED).stderr.splitlines()) < 12


def test_no_mode_is_recommended_if_it_fails_in_the_safe_one():
    outcome = shell(in_turn("false", "true", "true"), *EVERY_MODE, "--repeat=1", status=FAILED)
    Path("r.json").write_text(outcome.stdout)
    assert "No mode is recommended" in pmbench("report", "r.json").stdout


def test_the_result_has_the_mean_and_the_cpu_but_no_output():
    script = figures(10, 30) + "; echo sec''ret; timeout 0.2 yes >/dev/null; true"
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    outcome = shell(script, FIGURE, "--repeat=2")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    facts = outcome.facts
    assert facts["figure"] == 20 and [each["figure"] for each in facts["repeats"]] == [10, 30]
    used = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    assert 0.02 < (facts["user_ns"] + facts["system_ns"]) / 1e9 < used
    assert "secret" not in outcome.stdout + outcome.stderr


@pytest.mark.parametrize(
    "better, winner", [("higher", "fsdax-dax"), ("lower", "sector-cached")], ids=str
)
def test_modes_are_ranked_by_the_figure_until_it_is_decided(better, winner):
    outcome = shell(figures(10, 20, 40, 40, 20, 10), FIGURE, f"--better={better}", *EVERY_MODE)
    assert [job["pmbench"]["mode"] for job in outcome.jobs] == MODES
    plain = outcome.json["pmbench"]["recommendation"][1]
    assert (plain["mode"], plain["outcome"], plain["ratio"]) == (winner, "faster", 2)
    assert plain["rounds"] == 4 and not outcome.json["pmbench"]["skipped"]


@pytest.mark.parametrize(
    "fault, said",
    [
        ("echo n = 99; echo it br''oke; exit 3", "status 3.*n = 99\\sit broke"),
        ("echo n = 99; kill -9 $$", "signal 9"),
        ("echo sil''ent", "no line that --figure matches.*silent"),
        ("echo n = 99; sleep 100", "did not end within 2 s"),
    ],
)
def test_a_mode_on_which_it_fails_is_not_ranked_and_the_others_go_on(fault, said):
    script = in_turn("echo n = 10", "echo n = 20", fault, *[f"echo n = {n}0" for n in "211221"])
    flags = FIGURE, *EVERY_MODE, "--runtime=2"
    outcome = shell(script, *flags, status=FAILED).says(f"sh on fsdax-dax: .*{said}")
    assert [job["pmbench"]["figure"] for job in outcome.jobs] == [10, 20, None]
    assert outcome.json["pmbench"]["recommendation"][1]["mode"] == "fsdax-cached"
    Path("r.json").write_text(outcome.stdout)
    pmbench("report", "r.json", "--output=r.xml", "--output=r.html")
    assert "Failure" in [state for _, state in junit("r.xml")]


def test_a_preparation_that_fails_keeps_the_command_from_running():
    outcome = shell('touch "$HERE/ran"', "--prepare=echo no room; false", status=FAILED)
    outcome.says("the preparation exited with status 1.*no room")
    assert not os.listdir()


@pytest.mark.parametrize(
    "script, used", [("ls", False), ("cat a/b/f", True), ("mkdir new", True), ("rm a/b/f", True)]
)
def test_a_command_that_leaves_the_directory_alone_is_not_ranked(script, used):
    flags = "--prepare=mkdir -p a/b; touch a/b/f", *EVERY_MODE, "--repeat=2"
    outcome = shell(script, *flags, status=DONE if used else FAILED)
    assert ("untouched" in outcome.warnings) != used
    assert bool(outcome.json["pmbench"]["recommendation"]) == used


# It leaves its session, and has a child that ignores SIGTERM.
DAEMON = """setsid sh -c '(trap "" TERM; exec sleep 300) & echo $$ $! >"$HERE/new"
mv "$HERE/new" "$HERE/pids"; wait' >/dev/null 2>&1 &
until [ -e "$HERE/pids" ]; do sleep 0.01; done; touch f; """


def survivors():
    return [pid for pid in Path("pids").read_text().split() if Path("/proc", pid).exists()]


def test_a_daemon_ends_with_the_command_and_is_not_timed():
    assert shell(DAEMON).facts["figure"] < 3
    assert not survivors() and os.listdir() == ["pids"]


@pytest.mark.parametrize("sign", [signal.SIGINT, signal.SIGKILL])
def test_a_daemon_ends_with_pmbench(sign):
    pipes = dict(stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    env = environment({"HERE": os.getcwd()})
    with subprocess.Popen(command(DAEMON + "sleep 300"), env=env, **pipes) as child:
        wait_until(Path("pids").exists)
        child.send_signal(sign)
        finish(child, 60).expect(-sign if sign == signal.SIGKILL else 128 + sign)
    wait_until(lambda: not survivors())
    # The next run deletes what a killed one has left.
    if sign == signal.SIGKILL:
        wait_until(lambda: shell("touch f") and os.listdir() == ["pids"])
    assert os.listdir() == ["pids"]


def test_it_starts_as_it_would_from_a_shell_on_the_cpus_that_it_is_given():
    script = "grep -E 'Sig(Blk|Ign)|Cpus_allowed_list' /proc/self/status; ls /proc/self/fd"
    script = f'({script}; cat /proc/self/timerslack_ns) >"$HERE/out"; touch f'
    shell(script, f"--cpus_allowed={CPUS[-1]}")
    found = Path("out").read_text().split()
    assert found[1:6:2] == ["0" * 16, "0" * 16, str(CPUS[-1])]
    assert found[6:] == ["0", "1", "2", "3", "50000"]
    assert shell("touch f; echo n = $(nproc)", FIGURE).facts["figure"] >= min(len(CPUS), 2)


@as_root
@pytest.mark.parametrize("flags, env", [(["--user=nobody"], {}), ([], dict(SUDO_USER="nobody"))])
def test_it_runs_as_the_user_who_called(directory, flags, env):
    shell("true", *flags, env=env, status=REFUSED).says(f"nobody cannot use {directory}")
    directory.chmod(0o755)
    nobody = pwd.getpwnam("nobody")
    script = f'[ "$(id -G)" = {nobody.pw_gid} ] && echo >>"$PMBENCH_DIRECTORY/f" && cat f'
    outcome = shell(script, FIGURE, "--prepare=echo n = $(id -u) >f", *flags, env=env)
    assert outcome.facts["figure"] == nobody.pw_uid and not os.listdir()


@pytest.mark.parametrize(
    "words, said",
    [
        (["--", "./nothing"], "no program"),
        (["--figure=n", "--", "true"], "no parentheses"),
        (["--figure=(", "--", "true"], "cannot be read"),
        ([r"--figure=(\d+)", "--", "true"], r"\[0-9\]"),
        (["--better=faster", FIGURE, "--", "true"], "higher or lower"),
        (["--better=higher", "--", "true"], "add --figure"),
        (["--user=no-such-user", "--", "true"], "no user"),
        (["--bs=4k", "--", "true"], "bs does not apply"),
        (["--mode=devdax", "--emulate=1", "--", "true"], "use sector-cached"),
        (["modes", "--", "true"], "no job file"),
        (["--prepare=true"], "there is none"),
        (["--app=mysql"], "etcd, postgresql, redis, sqlite"),
        (["--app=sqlite", "--", "true"], "help sqlite.sh"),
        (["--readonly", "--", "true"], "readonly"),
    ],
)
def test_bad_input_is_refused(words, said):
    pmbench("run", *words, status=REFUSED).says(said)
    assert not os.listdir()


@pytest.mark.parametrize("line", ["prepare=touch", "app=sqlite", "figure=(1)", "user=root"])
def test_a_job_file_cannot_give_a_command(line):
    pmbench("run", job_file(f"[a] size=4k {line}"), status=REFUSED)


def test_a_dry_run_runs_nothing():
    words = "--dry-run", f"--prepare=touch {os.getcwd()}/a", "--", "touch", f"{os.getcwd()}/b"
    assert "runs touch" in pmbench("run", *words).stdout and not os.listdir()


def test_limits_and_every_format():
    outputs = [f"--output=r.{each}" for each in "json csv prom xml html md terse".split()]
    pmbench("run", FIGURE, "--min.figure=1k", *outputs, "--", "sh", "-c", "echo n = 1500 | tee f")
    (record,) = csv.DictReader(Path("r.csv").read_text().splitlines())
    assert (record["figure"], record["iops"]) == ("1500", "")
    assert "pmbench_figure{" in Path("r.prom").read_text() and metrics("r.prom")
    pmbench("report", "r.json", "--max.figure=1499.5", status=CHECK_FAILED).says("measured")
    pmbench("report", "r.json", "--max.iops=1", status=CHECK_FAILED).says("only its figure")
    shell("echo n = 5", FIGURE, "--min.figure=1", status=CHECK_FAILED).says("did not use")
    pmbench("run", "--size=4k", "--max.figure=1", status=CHECK_FAILED).says("only a command")


@pytest.mark.parametrize("better", ["higher", "lower"])
def test_compare_goes_by_the_figure(better):
    for name, figure in (("low", 100), ("high", 150)):
        outcome = shell(figures(figure), FIGURE, f"--better={better}", "--repeat=3")
        Path(name).write_text(outcome.stdout)
    good, bad = ("high", "low") if better == "higher" else ("low", "high")
    assert "better" in pmbench("compare", bad, good).stdout
    assert "REGRESSION" in pmbench("compare", good, bad, status=CHECK_FAILED).stdout
    history = pmbench("compare", *[good] * 4, bad, "--output=h.html", status=CHECK_FAILED)
    history.says("figure")
    Path("timed").write_text(shell(figures(1), "--repeat=3").stdout)
    pmbench("compare", "timed", good, status=REFUSED)


def test_only_the_same_command_is_resumed():
    kill = "kill -9 $(cut -d' ' -f4 /proc/$PPID/stat); sleep 9"
    script = in_turn("echo n = 1", kill, "echo n = 3", "echo n = 5")
    flags = FIGURE, "--repeat=3", "--output=r.json"
    shell(script, *flags, status=-signal.SIGKILL)
    shell("true", *flags, "--resume", status=REFUSED)
    shell(script, *flags, "--resume")
    (job,) = json.loads(Path("r.json").read_text())["jobs"]
    assert [each["figure"] for each in job["pmbench"]["repeats"]] == [1, 3, 5]
    assert sorted(os.listdir()) == ["calls", "r.json"]


@pytest.mark.parametrize("seed", range(12))
def test_drawn_runs_give_what_was_printed_and_leave_nothing(seed):
    dice = random.Random(seed)
    value, repeat = round(10 ** dice.uniform(0, 7), 2), dice.choice(["1", "2", "auto"])
    printed = dice.choice(["{:.2f}", "{:,.2f}", "{:.9e}"]).format(value)
    flags = [FIGURE, f"--repeat={repeat}", f"--better={dice.choice(['higher', 'lower'])}"]
    flags += dice.choice([[], EVERY_MODE, ["--mode=fsdax-dax", "--emulate=1"]])
    flags += dice.choice([[], ["--prepare=mkfifo p; mkdir -p a/.b"]])
    flags += dice.choice([[], [f"--user={pwd.getpwuid(os.geteuid()).pw_name}"]])
    ending = dice.choice(["true", "sleep 300 &", "false"])
    fails = ending == "false"
    outcome = shell(f"echo n = {printed} | tee f; {ending}", *flags, status=FAILED * fails)
    assert {job["pmbench"]["figure"] for job in outcome.jobs} == {None if fails else value}
    assert not os.listdir()


@pytest.mark.parametrize(
    "name, program",
    [("sqlite", "sqlite3"), ("redis", "redis-server"), ("etcd", "etcd"), ("postgresql", None)],
)
def test_a_recipe_runs_and_syncs_on_no_port(name, program, directory, request):
    env = dict(PMBENCH_SECONDS=1, PMBENCH_SCALE=1, PATH=os.environ["PATH"])
    if program:
        need(program)
    else:
        env["PATH"] = f"{request.getfixturevalue('postgresql')}:{env['PATH']}"
    directory.chmod(0o755)
    os.mkdir("d")
    words = [PMBENCH, "run", f"--app={name}", "--no-tear", "--directory=d", "--output-format=json"]
    outcome = strace(words, env, ["-etrace=fsync,fdatasync,listen,bind"]).expect(DONE)
    assert outcome.facts["figure"] > 0 and not outcome.warnings and not os.listdir("d")
    assert len(outcome.named("fsync", "fdatasync")) >= min(outcome.facts["figure"] / 8, 400)
    assert "AF_INET" not in outcome.log
    assert pmbench("help", f"{name}.sh").stdout == (ROOT / f"apps/{name}.sh").read_text()


@pytest.mark.parametrize("name", ["sqlite", "redis", "etcd"])
def test_a_recipe_says_what_to_install(name):
    pmbench("run", f"--app={name}", env=dict(PATH="/none"), status=REFUSED).says("missing: install")
