"""The limits on the watcher's state, on names, and on how far apart related lines may be, under caps."""

import os
import struct
import subprocess
import time
from datetime import datetime

import pytest
from support import wait_for
from support.agent import append, container_id, paused, stamp, task_failure
from support.limits import GIB, KIB, MIB, capped_agent, gaps_of, run_capped, stated

CULPRIT = container_id(2)
PMEM_KILL = "yarn-pmem-kill"
MINUTE = 60
HEAP = "java.lang.OutOfMemoryError: Java heap space"


def refusal(node, *flags):
    own = "--config", os.devnull, "--state-dir", node.directory / "agent/state"
    return run_capped(node.directory, "agent", *own, *node.flags, *flags, memory=GIB)[1]


def wait_until_stored(agent, container):
    path = agent.state / f"containers/{container}.tar.zst"
    wait_for(path.exists, "the container to be stored")
    return path


def kernel_line(text, seconds_ago=0, now=None):
    return f"{time.strftime('%b %d %H:%M:%S', time.localtime((now or time.time()) - seconds_ago))} w1 kernel: {text}\n"


def kill_of(pid):
    return f"Memory cgroup out of memory: Killed process {pid} (java) total-vm:9000kB, anon-rss:8000kB, file-rss:0kB"


@pytest.mark.parametrize("extra, fault", [(0, "damaged"), (1, "too large")])
@pytest.mark.parametrize("name", ["checkpoint", "ledger"])
def test_a_huge_state_file(node, name, extra, fault):
    stated("agent.md", "`checkpoint`, `ledger` | 256 MiB each")
    agent = capped_agent(node, memory=GIB)
    agent.state.mkdir()
    path = agent.state / name
    path.touch()
    os.truncate(path, 256 * MIB + extra)
    node.pmem_kill(CULPRIT)
    with agent:
        assert f"'{name}' is {fault}" in agent.log
        agent.wait_incident(CULPRIT, PMEM_KILL)
        wait_for(lambda: path.stat().st_size < MIB, "the file to be replaced")


@pytest.mark.parametrize("extra", [0, 1])
def test_a_containers_huge_stored_evidence(node, extra):
    stated("agent.md", "One container's file in `containers/` | 32 MiB")
    with capped_agent(node, memory=256 * MIB) as agent:
        node.log_dir(CULPRIT)
        node.nodemanager_says(f"Start request for {CULPRIT} by user etl with resource <memory:3072, vCores:1>")
        path = wait_until_stored(agent, CULPRIT)
        agent.stop()
        padding = 32 * MIB + extra - path.stat().st_size - 8
        skippable_frame = struct.pack("<II", 0x184D2A50, padding) + bytes(padding)
        path.write_bytes(path.read_bytes() + skippable_frame)
        agent.start()
        node.exits(CULPRIT, 137)
        incident = agent.wait_incident(CULPRIT)
    assert ("earlier evidence was lost" in gaps_of(incident)) == bool(extra)
    assert incident["job"]["user"] == (None if extra else "etl")


def large_failures(count):
    return {"taskmanager.log": "".join(task_failure(f"Java heap space {'x' * 8 * KIB}", 240 * n) for n in range(count))}


def failing_logs(count):
    return {f"worker-{number}.log": task_failure() for number in range(count)}


@pytest.mark.parametrize(
    "logs, count, is_dropped",
    [(large_failures, 45, False), (large_failures, 200, True), (failing_logs, 48, False), (failing_logs, 49, True)],
)
def test_lines_that_cannot_be_stored(node, logs, count, is_dropped):
    stated(
        "agent.md",
        "Lines held for one container while the state directory cannot be written",
        "512 KiB of memory for each log; 48 logs",
    )
    prepared = node.directory / "prepared"
    prepared.mkdir()
    for name, text in logs(count).items():
        (prepared / name).write_text(text)
    with capped_agent(node) as agent:
        # In the place of its temporary file, this fails each write of the container's evidence, and no other.
        (agent.state / f"containers/.{CULPRIT}.tar.zst.tmp").mkdir()
        prepared.rename(node.log_dir(CULPRIT))
        assert ("could not be stored" in gaps_of(agent.wait_incident(CULPRIT))) == is_dropped
        node.pmem_kill(CULPRIT)
        assert "beyond" in str(agent.wait_incident(CULPRIT, PMEM_KILL)["evidence"])


@pytest.mark.parametrize("entries, is_crowded", [(4096, False), (4097, True)])
def test_a_log_directory_full_of_folders(node, entries, is_crowded):
    stated("agent.md", "256, among 4,096 entries of any kind")
    folder = node.log_dir(CULPRIT)
    for number in range(entries):
        (folder / f"part-{number}").mkdir()
    with capped_agent(node) as agent:
        node.pmem_kill(CULPRIT)
        assert ("were not read" in gaps_of(agent.wait_incident(CULPRIT))) == is_crowded


@pytest.mark.parametrize("old_name, age", [("taskmanager.log.{}", 0), ("taskmanager.{}.log", 2 * MINUTE)])
@pytest.mark.parametrize("is_there_at_first", [True, False])
def test_old_logs_make_room_for_the_one_that_is_written(node, old_name, age, is_there_at_first):
    stated("agent.md", "The newest are read")
    folder, written = node.log_dir(CULPRIT), time.time() - age
    if is_there_at_first:
        append(folder / "taskmanager.log", "Starting\n")
        os.utime(folder / "taskmanager.log", (written - 1, written - 1))
    for number in range(300):
        append(folder / old_name.format(number), f"Day {number}\n")
        os.utime(folder / old_name.format(number), (written, written))
    with capped_agent(node) as agent:
        node.barrier(agent)
        append(folder / "taskmanager.log", task_failure())
        assert "were not read" in gaps_of(agent.wait_incident(CULPRIT, "jvm-heap-oom"))


def test_the_longest_names_make_a_report(node):
    stated("agent.md", "`node` | 100 characters")
    assert "not up to 100 letters" in refusal(node, "--node", "n" * 101)
    largest_int = 2**31 - 1
    container = f"container_e{largest_int}_{2**63 - 1}_{largest_int}_{largest_int}_{2**40 - 1}"
    with capped_agent(node, "--node", "n" * 100) as agent:
        node.pmem_kill(container)
        wait_for(agent.wait_incident(container, PMEM_KILL)["bundle"].exists, "the bundle")


def test_the_first_start_looks_back_an_hour(node):
    stated("agent.md", "it reports the last hour")
    node.pmem_kill(container_id(3), seconds_ago=61 * MINUTE)
    node.pmem_kill(CULPRIT, seconds_ago=55 * MINUTE)
    with capped_agent(node) as agent:
        assert node.barrier(agent) == [(CULPRIT, PMEM_KILL)]


def bundled_lines(agent):
    bundle = agent.wait_incident(CULPRIT)["bundle"]
    wait_for(bundle.exists, "the bundle")
    return subprocess.run(["zstd", "-dc", bundle], capture_output=True, check=True).stdout


def test_old_lines_about_the_node_are_left_out(node):
    stated("agent.md", "about the node itself | 32, of the last 30 minutes")
    with capped_agent(node) as agent:
        for minutes in (31, 25):
            line = f"Directory /data/mark-{minutes} error, used space above threshold of 90.0%, removing from list"
            node.nodemanager_says(f"{line} of valid directories", seconds_ago=minutes * MINUTE)
        node.pmem_kill(CULPRIT)
        kept = bundled_lines(agent)
    assert b"mark-25" in kept and b"mark-31" not in kept


@pytest.mark.parametrize("pause", [10, 11])
def test_a_pause_in_the_writing_of_a_record(node, pause):
    stated("agent.md", "A pause in the writing of one record | 10 seconds")
    log, started = node.log_dir(CULPRIT) / "taskmanager.log", int(time.time()) - MINUTE
    with capped_agent(node) as agent:
        for text, written in (f"{stamp(2 * MINUTE)} ERROR Task - It broke\n", started), (f"{HEAP}\n", started + pause):
            # The agent must not read the text before the file has its time.
            with paused(agent.process.pid):
                append(log, text)
                os.utime(log, (written, written))
            node.barrier(agent)
        failed = datetime.fromisoformat(agent.wait_incident(CULPRIT)["time"]).timestamp()
    assert (failed == started + pause) == (pause == 11)


@pytest.mark.parametrize("pause", [5, 6])
def test_a_pause_within_a_kernel_report(node, pause):
    stated("agent.md", "A pause within a kernel report | 5 seconds")
    now = time.time()
    scope = f"oom-kill:constraint=CONSTRAINT_MEMCG,oom_memcg=/yarn/{CULPRIT},task_memcg=/yarn/{CULPRIT},task=java,pid=7"
    with capped_agent(node) as agent:
        append(node.kernel_log, kernel_line(scope, pause, now) + kernel_line(kill_of(7), 0, now))
        node.exits(CULPRIT, 137)
        node.barrier(agent)
        assert (b"Killed process 7" in bundled_lines(agent)) == (pause == 5)


@pytest.mark.parametrize("delay", [0, pytest.param(40, marks=pytest.mark.long)])
def test_a_kill_that_is_read_late(node, delay):
    stated("agent.md", "Delay in reading a kill that gives only a pid", "20 seconds after its container did")
    with capped_agent(node) as agent:
        # The first unknown pid has the stored containers searched, which happens once.
        append(node.kernel_log, kernel_line(kill_of(5_000_000)))
        node.barrier(agent)
        process = node.launch(CULPRIT, ["sleep", "600"])
        wait_until_stored(agent, CULPRIT)
        line = kernel_line(kill_of(process.pid))
        process.kill()
        process.wait()
        time.sleep(delay)
        append(node.kernel_log, line)
        assert node.barrier(agent) == ([] if delay else [(CULPRIT, "kernel-oom-cgroup")])


def test_an_endless_line_in_a_kernel_pipe(node):
    stated("agent.md", "A line | 4 MiB")
    node.kernel_log.unlink()
    os.mkfifo(node.kernel_log)
    with capped_agent(node) as agent:
        process = node.launch(CULPRIT, ["sleep", "600"])
        wait_until_stored(agent, CULPRIT)
        append(node.kernel_log, "x" * 9 * MIB + "\n")
        append(node.kernel_log, kernel_line(kill_of(process.pid)))
        agent.wait_incident(CULPRIT, "kernel-oom-cgroup")
