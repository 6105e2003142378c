"""The agent, as a plain user with three capabilities, in a guest where the kernel kills and disks and clocks fail."""

import re
import time
from datetime import datetime

import pytest
from guest.node import GuestNode
from support.agent import application_of

pytestmark = pytest.mark.long
CGROUP, HOST, HEAP = "kernel-oom-cgroup", "kernel-oom-host", "jvm-heap-oom"
MIB = 1 << 20
DAY = 86400
any_one_version = pytest.mark.parametrize("booted", ["v2"], indirect=True, scope="module")


@pytest.fixture(scope="module", params=["v2", "v1"])
def booted(request, tmp_path_factory):
    guest = GuestNode(tmp_path_factory.mktemp("guest"))
    try:
        guest.run(f"use_cgroups {request.param}")
        guest.start_agent()
        yield guest
    finally:
        guest.close()


@pytest.fixture
def guest(booted):
    yield booted
    print(booted.agent_log())
    booted.attempt("kill -KILL $(pidof java python3); limit hadoop-yarn")
    if booted.attempt("kill -0 $(cat /tmp/agent.pid)")[1]:
        booted.start_agent()


def kill_at_own_limit(guest):
    (container,) = guest.new_containers(1)
    guest.launch(container, "8M", "take:16")
    guest.wait_until(f"[ -s /tmp/{container}.exit ]")
    return container


def fail_in_log(guest, container=None):
    container = container or guest.new_containers(1)[0]
    folder = f"/logs/{application_of(container)}/{container}"
    guest.run(f"mkdir -p {folder}; echo 'java.lang.OutOfMemoryError: Java heap space' >>{folder}/taskmanager.err")
    return container


def verdict(incident):
    return incident["cause"], incident["oom_scope"], incident["confidence"]


def causes(incidents):
    return [incident["cause"] for incident in incidents]


def resident_code(guest):
    """In KiB, of the watcher and the courier."""
    return [
        int(guest.run(f"grep RssFile /proc/{pid}/status").split()[1]) for pid in guest.run("pidof killwatch").split()
    ]


@any_one_version
def test_the_guest_answers_in_full_while_its_background_jobs_end(guest):
    endings = "for second in 1 2 3 4 5; do sleep $second & done"
    # While nobody reads, the port fills and the guest's writes wait.
    guest.send(f"{endings}; for number in $(seq 2000); do printf '%099d\\n' $number; done")
    time.sleep(6)
    text, status = guest.answer()
    assert (list(map(int, text.split())), status) == (list(range(1, 2001)), 0)


def test_the_agent_is_no_root_and_has_three_capabilities(guest):
    status = dict(line.split(":", 1) for line in guest.run("cat /proc/$(cat /tmp/agent.pid)/status").splitlines())
    assert status["Uid"].split() == ["900"] * 4
    assert int(status["CapEff"], 16) == int(status["CapPrm"], 16) == 1 << 2 | 1 << 19 | 1 << 34


def test_a_kill_at_the_containers_own_limit(guest):
    (container,) = guest.new_containers(1)
    guest.launch(container, "32M", "take:16 wait take:32")
    guest.wait_seen(container)
    guest.signal("USR1", container)
    (incident,) = guest.only_incidents(container)
    assert verdict(incident) == (CGROUP, "container", "certain")
    assert (incident["limit"], incident["exit_code"]) == (32 * MIB, 137)
    assert f"java (pid {guest.pid_of(container)}," in incident["summary"]
    assert not [gap for gap in incident["report"]["gaps"] if "kmsg" in gap["source"] or "denied" in gap["reason"]]


def test_a_kill_at_the_parents_limit_does_not_blame_the_victim(guest):
    victim, grower = guest.new_containers(2)
    guest.run("limit hadoop-yarn 64M")
    guest.launch(victim, "60M", "take:44")
    guest.launch(grower, "60M", "wait take:28")
    guest.wait_until(f"grep -q holding /tmp/{victim}.out")
    guest.wait_seen(victim, grower)
    guest.signal("USR1", grower)
    (incident,) = guest.only_incidents(victim)
    assert verdict(incident) == (CGROUP, "parent", "certain")
    assert "/hadoop-yarn (64 MiB)" in incident["summary"] and incident["limit"] == 60 * MIB
    assert "within its own limit" in " ".join(incident["why"])
    assert guest.incidents(grower) == []


def test_a_killed_child_is_named_while_its_jvm_lives(guest):
    (container,) = guest.new_containers(1)
    guest.launch(container, "32M", "take:4 spawn /usr/bin/python3 wait take:64")
    guest.wait_seen(container)
    guest.wait_until("pidof python3")
    child = int(guest.run("pidof python3"))
    guest.run(f"kill -USR1 {child}")
    (incident,) = guest.only_incidents(container)
    assert verdict(incident) == (CGROUP, "container", "certain")
    assert f"python3 (pid {child}," in incident["summary"] and incident["exit_code"] is None
    guest.signal("0", container)


def test_the_kill_of_a_whole_group_or_a_freeze_is_one_incident(guest):
    (container,) = guest.new_containers(1)
    guest.launch(container, "32M", "take:4 spawn /usr/bin/python3 wait take:64")
    guest.wait_seen(container)
    guest.wait_until("pidof python3")
    cgroup = f"/cgroup/hadoop-yarn/{container}"
    frozen = guest.attempt(f"[ -e {cgroup}/memory.oom_control ]")[1] == 0
    guest.run(f"echo 1 >{cgroup}/{'memory.oom_control' if frozen else 'memory.oom.group'}; kill -USR1 $(pidof python3)")
    if frozen:
        # As YARN's elastic memory control does. The kernel logs nothing.
        guest.wait_until(f"grep -q 'under_oom 1' {cgroup}/memory.oom_control")
        guest.barrier()
        # The counters show nothing once the kill has ended the freeze.
        guest.run("kill -KILL $(pidof python3)")
        guest.barrier()
        guest.signal("KILL", container)
    (incident,) = guest.only_incidents(container)
    assert verdict(incident) == ((CGROUP, None, "likely") if frozen else (CGROUP, "container", "certain"))


def test_without_the_kernels_log_page_cache_does_not_get_the_own_limit_blamed(guest):
    victim, grower = guest.new_containers(2)
    cgroup = f"/cgroup/hadoop-yarn/{victim}"
    guest.stop_agent()
    guest.start_agent("--kernel-log none")
    try:
        guest.launch(victim, "48M", "wait take:32")
        guest.launch(grower, "48M", "wait take:24")
        guest.wait_seen(victim, grower)
        guest.run(f"truncate -s 64M /cache; (echo 0 >{cgroup}/cgroup.procs; cat /cache >/dev/null); rm /cache")
        guest.run(f"grep '^[1-9]' {cgroup}/memory.failcnt || grep '^max [1-9]' {cgroup}/memory.events")
        # Another process keeps the cgroup there, so that its counters are sure to be read.
        guest.run(f"(echo 0 >{cgroup}/cgroup.procs; exec /usr/bin/python3) >/dev/null &")
        guest.signal("USR1", victim)
        guest.wait_until(f"grep -q holding /tmp/{victim}.out")
        guest.run(f"echo 1000 >/proc/{guest.pid_of(victim)}/oom_score_adj; limit hadoop-yarn 48M")
        guest.signal("USR1", grower)
        (incident,) = guest.only_incidents(victim)
        assert incident["cause"] in (CGROUP, HOST) and verdict(incident)[1:] == (None, "likely")
        assert "at the container's" not in incident["summary"]
    finally:
        guest.attempt("kill -KILL $(pidof java python3)")
        guest.stop_agent()
        # The next agent is not to find that kill.
        guest.run("rm /state/checkpoint; dmesg -c >/dev/null")


def test_every_kill_of_a_burst_that_the_kernel_reports_in_part(guest):
    containers = guest.new_containers(14)
    for container in containers:
        guest.launch(container, "4M", "wait take:8")
    guest.wait_seen(*containers)
    guest.wait_rate_limit()
    guest.signal("USR1", *containers)
    incidents = guest.only_incidents(*containers)
    in_full = set(re.findall(r"task_memcg=/hadoop-yarn/(\w+)", guest.run("dmesg | grep oom-kill:")))
    guest.wait_rate_limit()
    assert set(containers) - in_full, "the kills were too slow for the kernel's rate limit"
    for container, incident in zip(containers, incidents, strict=True):
        assert f"(pid {guest.pid_of(container)}," in incident["summary"]
        assert incident["cause"] == CGROUP
        assert incident["oom_scope"] == "container" or (container not in in_full and incident["oom_scope"] is None)


@pytest.mark.parametrize("limit", ["1G", "none"])
def test_a_kill_by_the_host_is_shipped_while_memory_stays_exhausted(guest, limit):
    (victim,) = guest.new_containers(1)
    guest.launch(victim, limit, "take:24")
    guest.wait_until(f"grep -q holding /tmp/{victim}.out")
    guest.wait_seen(victim)
    guest.wait_rate_limit()
    agent = guest.run("pidof killwatch")
    guest.barrier()
    code_before = resident_code(guest)
    # Ballast that cannot be killed takes the rest. Then hogs are killed, one after another, until the report is there.
    guest.run("sync; echo 3 >/proc/sys/vm/drop_caches; /usr/bin/python3 leave:16 >/tmp/ballast.out &")
    guest.wait_until("grep -q holding /tmp/ballast.out")
    guest.run(f"echo 1000 >/proc/{guest.pid_of(victim)}/oom_score_adj")
    guest.run(
        f"for round in $(seq 300); do set -- {guest.reports_of(victim)}; [ -e $1 ] && break; "
        "tenant hog . / /usr/bin/python3 take:1024; echo killed; done; rm /tmp/ballast.out; [ -e $1 ]"
    )
    guest.run("kill -KILL $(pidof python3)")
    (incident,) = guest.only_incidents(victim)
    assert verdict(incident) == (HOST, "host", "certain")
    assert f"java (pid {guest.pid_of(victim)}," in incident["summary"]
    assert guest.run("pidof killwatch") == agent
    assert all(after >= before for before, after in zip(code_before, resident_code(guest), strict=True))
    guest.wait_rate_limit()


@pytest.mark.parametrize(
    "damage, repair, complaint",
    [
        ("cat /dev/zero >/state/filler", "rm /state/filler", "No space left on device"),
        ("until mount -o remount,ro /state; do :; done", "mount -o remount,rw /state", "Read-only file system"),
    ],
    ids=["full", "read-only"],
)
@pytest.mark.parametrize("meanwhile", ["runs", "is killed"])
@any_one_version
def test_a_broken_state_disk_loses_and_doubles_nothing(guest, damage, repair, complaint, meanwhile):
    earlier = kill_at_own_limit(guest)
    guest.only_incidents(earlier)
    complaints = guest.agent_log().count(complaint)
    guest.attempt(damage)
    try:
        during = [kill_at_own_limit(guest), fail_in_log(guest)]
        guest.wait_until(f"[ $(grep -c '{complaint}' /tmp/agent.log) -gt {complaints} ]")
        if meanwhile == "is killed":
            guest.stop_agent("KILL")
            guest.start_agent()
    finally:
        guest.run(repair)
    assert causes(guest.only_incidents(earlier, *during)) == [CGROUP, CGROUP, HEAP]


@pytest.mark.parametrize(
    "damage, repair",
    [("fsfreeze --freeze /central", "fsfreeze --unfreeze /central"), ("hang /central", "unhang /central")],
    ids=["frozen", "silent"],
)
@any_one_version
def test_a_hung_destination_holds_up_nothing_and_loses_nothing(guest, damage, repair):
    def fail_and_wait_until_spooled():
        container = fail_in_log(guest)
        guest.wait_until(f"ls /state/spool/*_{container}-*")
        return container

    guest.run(damage)
    try:
        during = [fail_and_wait_until_spooled()]
        guest.wait_until("grep -q '(killwatch) D' /proc/*/task/*/stat")
        during.append(fail_and_wait_until_spooled())
        reloads = guest.agent_log().count("reloaded")
        guest.signal("HUP", "agent")
        guest.wait_until(f"[ $(grep -c reloaded /tmp/agent.log) -gt {reloads} ]")
        during.append(fail_and_wait_until_spooled())
        for signal in ("TERM", "KILL"):
            guest.stop_agent(signal)
            guest.start_agent()
            during.append(fail_and_wait_until_spooled())
        assert int(guest.run("ls /state/spool/*_container_* | wc -l")) >= len(during)
    finally:
        guest.run(repair)
    assert causes(guest.only_incidents(*during)) == [HEAP] * len(during)
    guest.wait_until("[ $(pidof killwatch | wc -w) = 2 ]")


@pytest.mark.parametrize("option", ["@/hung/options", "-XX:VMOptionsFile=/hung/a/b", "@/local/../link"])
@any_one_version
def test_an_option_file_on_a_hung_mount_is_a_gap(guest, option):
    (container,) = guest.new_containers(1)
    guest.run("hang /hung; rm -f /link; ln -s hung/options /link")
    try:
        guest.launch(container, "8M", f"{option} wait take:16")
        guest.wait_seen(container)
        guest.signal("USR1", container)
        (incident,) = guest.only_incidents(container)
    finally:
        guest.run("unhang /hung")
    assert [gap for gap in incident["report"]["gaps"] if "network or FUSE mount" in gap["reason"]]


@pytest.mark.parametrize("exhausted", ["max_user_watches", "max_user_instances"])
@any_one_version
def test_without_inotify_logs_are_polled(guest, exhausted):
    setting = f"/proc/sys/fs/inotify/{exhausted}"
    before = guest.run(f"cat {setting}; echo 0 >{setting}")
    try:
        at_run_time = fail_in_log(guest)
        guest.wait_report(at_run_time)
        guest.stop_agent()
        guest.start_agent()
        assert guest.attempt("grep 'inotify wd' /proc/$(cat /tmp/agent.pid)/fdinfo/*")[1] == 1
        from_the_start = fail_in_log(guest)
        guest.wait_report(from_the_start)
    finally:
        guest.run(f"echo {before} >{setting}")
    assert causes(guest.only_incidents(at_run_time, from_the_start, fail_in_log(guest))) == [HEAP] * 3


@pytest.mark.parametrize("step", [DAY, -DAY], ids=["forwards", "backwards"])
@any_one_version
def test_a_clock_step_loses_doubles_and_misdates_nothing(guest, step):
    earlier = [kill_at_own_limit(guest), fail_in_log(guest)]
    # With no cgroup of its own, only its pid and the time join it to the kernel's line.
    (spanning,) = guest.new_containers(1)
    guest.launch(spanning, "none", "wait take:16")
    guest.wait_seen(spanning)
    guest.only_incidents(*earlier)

    guest.run(f"date -s @$(($(date +%s) + {step}))")
    started = int(guest.run("date +%s"))
    guest.run(f"limit shared 8M; echo {guest.pid_of(spanning)} >/cgroup/shared/cgroup.procs")
    guest.signal("USR1", spanning)
    later = [spanning, kill_at_own_limit(guest), fail_in_log(guest)]
    guest.only_incidents(*later)
    guest.stop_agent("KILL")
    guest.start_agent()
    incidents = guest.only_incidents(*earlier, *later)
    assert causes(incidents) == [CGROUP, HEAP, CGROUP, CGROUP, HEAP]
    ended = int(guest.run("date +%s"))
    for incident in incidents[len(earlier) :]:
        assert started - 2 <= datetime.fromisoformat(incident["time"]).timestamp() <= ended


@pytest.mark.parametrize("meanwhile", ["runs", "restarts"])
@any_one_version
def test_a_reused_pid_is_not_taken_for_the_old_process(guest, meanwhile):
    old, new = guest.new_containers(2)
    guest.launch(old, "none", "wait")
    guest.wait_seen(old)
    pid = guest.pid_of(old)
    guest.signal("TERM", old)
    guest.barrier()
    # A kill within 2 seconds of a process's end is taken for that end.
    guest.run("sleep 4")
    if meanwhile == "restarts":
        guest.stop_agent()
        guest.start_agent()

    guest.run(
        f"limit elsewhere 8M; (wanted_pid={pid}; tenant stranger elsewhere / /usr/bin/java take:16); [ $? = 137 ]"
    )
    assert guest.pid_of("stranger") == pid
    guest.barrier()
    guest.launch(new, "8M", "take:16", pid=pid)
    (incident,) = guest.only_incidents(new)
    assert verdict(incident) == (CGROUP, "container", "certain") and f"(pid {pid}," in incident["summary"]
    assert guest.incidents(old) == []
