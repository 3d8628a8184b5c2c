"""pmbench tear, on stores whose behaviour is known, and on the images themselves."""

import json
import os
import pwd
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from test_checks import junit

from support import (
    CHECK_FAILED,
    DONE,
    FAILED,
    PMBENCH,
    REFUSED,
    environment,
    finish,
    make_file,
    need,
    pmbench,
    wait_until,
)

NEEDS, NONE = "needs-atomic-sectors", "no-failure-found"
ANYWAY, INCONCLUSIVE = "fails-with-atomic-sectors", "inconclusive"
STATUSES = {NEEDS: CHECK_FAILED, ANYWAY: CHECK_FAILED, NONE: DONE, INCONCLUSIVE: FAILED}
PYTHON = "/usr/bin/python3", "-ISB"
ZEROS = "--prepare=head -c 4096 /dev/zero >f"
OVERWRITE = "yes | dd of=f bs=256 count=1 conv=notrunc iflag=fullblock 2>/dev/null"
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")


@pytest.fixture(autouse=True)
def room(directory, monkeypatch):
    need("strace")
    directory.chmod(0o755)
    os.mkdir("tmp")
    monkeypatch.setenv("TMPDIR", str(directory / "tmp"))
    monkeypatch.setenv("HERE", str(directory))
    yield
    assert not os.listdir("tmp")


def store(name, seed=0):
    words = [*PYTHON, str(Path(__file__).with_name("tear_stores.py")), name]
    line = " ".join(words)
    verbs = [f"--{verb}={line} {verb} {seed}" for verb in ("prepare", "check")]
    return [*verbs, "--", *words, "run", str(seed)]


def shell(script, check="true"):
    return f"--check={check}", "--", "sh", "-ec", script


def tear(verdict, *words, env=None):
    outcome = pmbench("tear", "--output-format=json", *words, status=STATUSES[verdict], env=env)
    found = json.loads(outcome.stdout)["pmbench"]["tear"]
    assert found["verdict"] == verdict, found
    return found


@pytest.mark.parametrize(
    "name, verdict, sector_bytes",
    [
        ("record", NEEDS, 512),
        ("record-over-sectors", NEEDS, 4096),
        ("forgetful", NEEDS, 512),
        ("rare", NEEDS, 512),
        ("second-page", NEEDS, 512),
        ("page", ANYWAY, None),
        ("rewrite", ANYWAY, None),
        *((name, NONE, None) for name in "slots rename log counter journal generations".split()),
    ],
)
def test_a_known_store_gets_its_verdict(name, verdict, sector_bytes):
    found = tear(verdict, *store(name))
    assert [failure["file"] for failure in found["failures"]] == ["data"] * (verdict != NONE)
    assert all("was acknowledged" in failure["output"] for failure in found["failures"])
    assert found["sector_bytes"] == sector_bytes and not found["reason"]
    assert found["images"] > found["writes_tried"] > 0 or verdict == ANYWAY
    assert found["classes_tried"] == found["classes"]


@pytest.mark.parametrize("seed", range(int(os.environ.get("PMBENCH_TEAR_SEEDS", "8"))))
def test_a_generated_sound_store_raises_no_alarm(seed):
    tear(NONE, f"--seed={seed}", "--writes=2", "--parallel=2", *store("generated", seed))


@pytest.mark.parametrize(
    "words, cause",
    [
        (store("mapped"), "it maps that file"),
        (store("mapped-msync"), "maps data for writing"),
        (shell("echo a >f", "echo broken; false"), "untorn image"),
        (shell("echo a >f; echo b >g", "test -s g"), "untorn image at write 1, to f"),
        (shell("echo a >f; echo oops; exit 4"), "status 4; its output ends with: oops"),
        (["--prepare=exit 5", *shell("echo a >f")], "the preparation exited with status 5"),
        (["--runtime=200ms", *shell("echo a >f; sleep 30")], "did not end within"),
        (["--timeout=200ms", *shell("echo a >f", "sleep 30")], "did not end within"),
        (["--budget=200ms", *shell("echo a >f", "sleep 30")], "budget"),
        (shell('echo a >f; echo b >"$HERE/g"; sync "$HERE/g"'), "outside its directory"),
        (shell("echo a >f; echo b >f; echo 1", 'cat "$PMBENCH_PRINTED"'), "printed nothing before"),
        (store("mapped-fsync"), "maps data for writing"),
        (
            ["--budget=1s", *shell("for i in $(seq 30); do echo >$i; done", "sleep 0.1")],
            "each file",
        ),
        (shell("echo only words"), "wrote nothing"),
        (shell('echo a >"$HERE/g"; mv "$HERE/g" g'), "moved a file in"),
        (
            [ZEROS, *shell(OVERWRITE, 'echo >>"$HERE/n"; [ $(wc -l <"$HERE/n") != 4 ]')],
            "then passed",
        ),
    ],
)
def test_what_was_not_tested_is_inconclusive(words, cause):
    found = tear(INCONCLUSIVE, *words)
    assert cause in found["reason"] and found["remedy"] and not found["failures"]


def test_writes_through_a_queue_are_inconclusive():
    need("fio")
    job = "--name=j", "--filename=f", "--size=4k", "--rw=write", "--ioengine=libaio"
    assert "AIO" in tear(INCONCLUSIVE, ZEROS, "--check=true", "--", "fio", *job)["reason"]


def test_a_check_that_hangs_on_a_torn_image_has_failed():
    check = (
        '[ "$(tr -d "\\0" <f | wc -c)" -eq 0 -o "$(tr -d "\\0" <f | wc -c)" -eq 256 ] || sleep 30'
    )
    found = tear(NEEDS, "--timeout=2s", ZEROS, *shell(OVERWRITE, check))
    assert "did not end" in found["failures"][0]["ending"]


def images(*flags):
    """Every image of two overwrites and an append, in the order in which they are checked."""
    shutil.rmtree("seen", ignore_errors=True)
    os.mkdir("seen")
    script = """if True:
        import os
        fd = os.open("f", os.O_WRONLY)
        for letter, size, offset in (b"a", 9000, 100), (b"b", 50, 4090), (b"c", 9000, 12000):
            os.pwrite(fd, letter * size, offset)
            print(letter.decode(), flush=True)"""
    check = 'n=$HERE/seen/$(ls "$HERE/seen" | wc -l); cp f "$n"; cp "$PMBENCH_PRINTED" "$n.out"'
    prepare = "--prepare=head -c 12288 /dev/zero >f"
    tear(NONE, *flags, prepare, f"--check={check}; echo junk >>f", "--", *PYTHON, "-c", script)
    names = range(0, len(os.listdir("seen")), 2)
    return [(Path(f"seen/{n}").read_bytes(), Path(f"seen/{n}.out").read_text()) for n in names]


def test_images_are_states_that_a_cut_can_leave_and_follow_the_seed():
    states = [bytes(12288)]
    for letter, size, offset in (b"a", 9000, 100), (b"b", 50, 4090), (b"c", 9000, 12000):
        states.append(states[-1][:offset] + letter * size + states[-1][offset + size :])
    seen, out_of_order = images(), False
    for image, printed in seen:
        done = len(printed.split())
        old, new = states[done], states[min(done + 1, 3)]
        assert len(image) in (len(old), len(new)) or len(image) % 4096 == 0
        assert len(image) >= len(old) and image[len(old) :] == new[len(old) : len(image)]
        words = [(image[i : i + 8], old[i : i + 8], new[i : i + 8]) for i in range(0, len(old), 8)]
        assert all(word in both for word, *both in words)
        landed = [word == after for word, before, after in words if before != after]
        out_of_order |= landed != sorted(landed, reverse=True)
    assert len(set(seen)) > 20 and out_of_order
    assert any(len(states[2]) < len(image) < len(states[3]) for image, _ in seen)
    assert images() == seen != images("--seed=2")


def test_what_a_check_changes_never_reaches_the_next_image():
    prepare = "--prepare=head -c 4096 /dev/zero >f; echo a >a; echo b >b; echo c >c; sleep 0.1"
    check = 'test "$(echo $(cat a b c))" = "a b c" && mv a x && mv b a && mv x b && echo d 1<>c'
    assert tear(NONE, prepare, *shell(OVERWRITE, f"{check} && sleep 0.06"))["images"] > 5


def test_the_tools_of_a_shell_are_followed():
    script = """
        umask 027; mkdir -p a/b; seq 5000 >a/b/x; cp a/b/x y; cat y y >z; ln z hard; echo >>hard
        ln -s z soft; echo more >>soft; mv a c; (cd c/b; echo here >../../w); sed -i s/1/one/ y
        truncate -s 100 z; fallocate -l 20000 big; echo a >>big; fallocate -p -o 10 -l 5000 y
        chmod 400 y; mkfifo pipe; cat pipe >got & echo through >pipe; wait; rm -r c/b
        head -c 3000000 /dev/urandom | dd of=large bs=3M iflag=fullblock 2>/dev/null
        find . -printf '%p %M %n %u\\n' | sort >"$HERE/real"; """
    check = """[ -e "$HERE/image" ] || find . -printf '%p %M %n %u\\n' | sort >"$HERE/image" """
    tear(NONE, "--writes=1", *shell(script, check))
    assert Path("image").read_text() == Path("real").read_text()


@as_root
def test_images_keep_their_owners():
    need("setpriv")
    nobody = pwd.getpwnam("nobody")
    become = f"setpriv --reuid={nobody.pw_uid} --regid={nobody.pw_gid} --clear-groups"
    script = f"{become} sh -c 'echo a >d/new'; echo b >given; chown 7:8 given"
    check = f'[ ! -e d/new ] || [ "$(stat -c %u:%a d/new)" = {nobody.pw_uid}:644 ]; '
    check += "[ ! -s given ] || [ $(stat -c %u:%g given) = 7:8 ]"
    tear(
        NONE,
        "--prepare=chmod 755 .; mkdir -m 777 d",
        *shell(f"umask 22; {script}", f"set -e; {check}"),
    )
    check = '[ "$(id -un)$(find . ! -user nobody)" = nobody ]'
    tear(NONE, "--user=nobody", ZEROS, *shell(f"{OVERWRITE}; mkdir d; echo >d/g", check))


def test_read_only_files_and_directories_need_no_root():
    shutil.copy(PMBENCH, "pmbench")
    os.chmod("tmp", 0o777)
    script = "mkdir d; exec 3>d/f; chmod 0 d/f; echo a >&3; echo b >&3; chmod 500 d; echo c >g"
    words = ["./pmbench", "tear", *shell(script, "chmod -R 0 . || :")]
    user = {} if os.geteuid() else dict(user="nobody")
    done = subprocess.run(words, env=environment(), capture_output=True, check=False, **user)
    assert done.returncode == DONE, done


def test_a_failure_is_kept_and_fails_by_hand():
    words = store("record")
    outcome = pmbench("tear", "--keep=kept", "--output=t.xml", *words, status=CHECK_FAILED)
    for text in "needs atomic sectors (data)", "kept/1", "200 bytes at offset 0", "version -1":
        assert text in outcome.stdout
    assert junit("t.xml") == [("torn-writes", "Failure")]
    env = dict(PMBENCH_PRINTED=os.path.abspath("kept/1/printed"))
    check = words[1].removeprefix("--check=")
    assert subprocess.run(check, shell=True, cwd="kept/1/files", env=env, check=False).returncode
    assert os.stat("kept").st_mode & 0o77 == 0
    pmbench("tear", "--keep=kept", *words, status=REFUSED).says("not there yet")
    assert "safe" not in pmbench("tear", "--keep=none", *store("counter")).stdout
    assert not os.path.exists("none")


@pytest.mark.parametrize("link, cause", [("ln", "hard link"), ("ln -s", "leads out")])
def test_data_outside_is_never_torn_or_checked(link, cause):
    before = make_file("real", 4096)
    words = f'--prepare={link} "$HERE/real" f', *shell("echo a >>f", 'touch "$HERE/checked"')
    assert cause in tear(INCONCLUSIVE, *words)["reason"]
    assert Path("real").read_bytes().startswith(before) and not os.path.exists("checked")


@pytest.mark.parametrize("link", ["ln", "ln -s"])
def test_an_image_is_not_built_through_what_a_check_has_left(link):
    before = make_file("real", 4096)
    tear(NONE, ZEROS, *shell(OVERWRITE, f'test -f f -a ! -L f && rm f && {link} "$HERE/real" f'))
    assert Path("real").read_bytes() == before


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_the_recording_is_private_and_outlasts_no_signal(number):
    words = [PMBENCH, "tear", *shell("echo secret >f", 'echo $$ >"$HERE/pid"; exec sleep 60')]
    child = subprocess.Popen(
        words, env=environment(), stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )
    wait_until(lambda: os.path.exists("pid") and Path("pid").read_text())
    assert [path.stat().st_mode & 0o77 for path in Path("tmp").iterdir()] == [0]
    child.send_signal(number)
    finish(child)
    wait_until(lambda: not os.path.exists(f"/proc/{int(Path('pid').read_text())}"))
    if number == signal.SIGKILL:
        tear(NONE, *shell("echo a >f"))


@pytest.mark.parametrize(
    "words, cause",
    [
        ([], "no workload"),
        (["--", "true"], "no --check"),
        (["--check=true", "./workload"], "must follow --"),
        (["--app=sqlite", "--check=true"], "its own commands"),
        (["--writes=0", *shell("true")], "from 1 to"),
        (["--parallel=-1", *shell("true")], "from 1 to"),
        (["--budget=0", *shell("true")], "no time"),
        (["--directory=missing", *shell("true")], "missing"),
        (["--output=t.csv", *shell("true")], "no csv"),
    ],
)
def test_bad_input_is_refused(words, cause):
    pmbench("tear", *words, status=REFUSED).says(cause)


@pytest.mark.parametrize(
    "name, program, verdict, file",
    [
        ("sqlite", "sqlite3", NONE, None),
        ("redis", "redis-server", NONE, None),
        ("etcd", "etcd", NEEDS, ".wal"),
        ("postgresql", None, NEEDS, "data/global/pg_control"),
    ],
)
def test_a_recipe_gets_its_verdict(name, program, verdict, file, request):
    env = dict(PATH=os.environ["PATH"])
    if program:
        need(program)
    else:
        env["PATH"] = f"{request.getfixturevalue('postgresql')}:{env['PATH']}"
    found = tear(verdict, f"--app={name}", env=env)
    assert [f["file"].endswith(file) for f in found["failures"]] == [True] * bool(file)


@pytest.mark.parametrize(
    "name, verdict, answer, rows",
    [
        ("record", NEEDS, "python3 needs atomic sectors (data). Use sector-cached;", [1, 0]),
        ("counter", NONE, "No failure was found in python3", [0, 1]),
        ("page", ANYWAY, "so none is recommended", [0, 0]),
        ("mapped", INCONCLUSIVE, "is inconclusive", [1, 1]),
    ],
)
def test_a_run_with_a_check_has_one_answer_and_stores_it(name, verdict, answer, rows):
    flags = "--sweep.mode=all", "--emulate=1", "--repeat=2", "--output=r.json"
    shown = pmbench("run", *flags, *store(name)).stdout
    assert json.loads(Path("r.json").read_text())["pmbench"]["tear"]["verdict"] == verdict
    advice = json.loads(Path("r.json").read_text())["pmbench"]["recommendation"]
    assert [need["applies"] is not False for need in advice[:2]] == list(map(bool, rows))
    pmbench("report", "--output=r.xml", "r.json")
    assert dict(junit("r.xml"))["torn-writes"] == {ANYWAY: "Failure", INCONCLUSIVE: "Error"}.get(
        verdict, ""
    )
    for text in shown, pmbench("report", "r.json").stdout:
        screen = text.splitlines()[:25]
        assert answer in " ".join(screen)
        needs = "needs atomic sectors  ", "survives torn writes  "
        assert [sum(line.startswith(need) for line in screen) for need in needs] == rows
    assert "Torn writes" in pmbench("report", "--output-format=html", "r.json").stdout
    assert "Torn writes" not in pmbench("run", "--no-tear", *store(name)).stdout
