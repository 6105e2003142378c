"""The documented limits of the agent and the alerter, each passed under caps on memory and time."""

import contextlib
import json
import os
import re
import resource
import shutil
import signal
import socket
import subprocess
from datetime import datetime
from pathlib import Path

import pytest
from support import free_port, wait_for
from support.agent import append, application_of, chatter, container_id, stamp, task_failure
from support.alerting import Receiver, all_bots
from support.central import HOUR, MINUTE, Central
from support.fake_servers import FakeServer
from support.limits import GIB, KIB, MIB, capped_agent, gaps_of, is_sanitized, preloading, run_capped, stated
from support.shipping import samples, scrape

MASTER, CULPRIT, NEIGHBOUR = container_id(1), container_id(2), container_id(2, application=2)
HEAP = "jvm-heap-oom"
TEBIBYTE = 1024 * GIB
KILL_LINE = (
    f"Container [pid=41,containerID={CULPRIT}] is running beyond physical memory limits. Current usage: 4.1 GB of 4 GB "
    "physical memory used; 5.9 GB of 8.4 GB virtual memory used. Killing container."
)
NODE_LINE = (
    "Directory /data/mark-{} error, used space above threshold of 90.0%, removing from list of valid directories"
)
EPISODES = range(29, -1, -1)


def peak_memory(agent):
    return int(Path(f"/proc/{agent.pid}/status").read_text().partition("VmHWM:")[2].split()[0]) * KIB


def endless_line(folder):
    append(folder / "taskmanager.log", "x" * 128 * MIB + "\n" + task_failure())


def sparse_terabyte(folder):
    with (folder / "taskmanager.log").open("w") as log:
        log.write(chatter())
        log.seek(TEBIBYTE)
        log.write("\n" + task_failure())


def scattered_terabyte(folder):
    with (folder / "taskmanager.log").open("w") as log:
        for offset in range(0, TEBIBYTE, 256 * MIB):
            log.seek(offset)
            log.write(chatter())
        log.write(task_failure())
        log.truncate(2 * TEBIBYTE)


def long_backlog(folder):
    with (folder / "taskmanager.log").open("w") as log:
        log.write(chatter(200_000))
        log.seek(2 * GIB)
        log.write("\n" + task_failure())


def crowd(count):
    def fill(folder):
        for number in range(count):
            (folder / f"part-{number}").touch()

    return fill


def flood(folder):
    append(folder / "taskmanager.log", "".join(task_failure(f"Java heap space {n:x}z") for n in range(200_000)))


def failures_for_half_a_day(folder):
    failures = (task_failure(f"Java heap space {'x' * 8 * KIB}", 240 * n) for n in range(200, 0, -1))
    append(folder / "taskmanager.log", "".join(failures))


def many_failing_logs(folder):
    for number in range(100):
        append(folder / f"worker-{number}.log", task_failure())


@pytest.mark.parametrize(
    "words, misbehave, is_read, gap",
    [
        ("A line | 4 MiB", endless_line, True, ""),
        ("One directory in one batch | 8 MiB", flood, True, ""),
        ("A hole in a sparse file | None", sparse_terabyte, True, ""),
        ("Unread bytes in one log | 1 GiB", scattered_terabyte, False, "more than 1 GiB was waiting"),
        ("Unread bytes in one log | 1 GiB", long_backlog, True, "more than 1 GiB was waiting"),
        ("Files in one container's directory | 256", crowd(257), False, "more than 256 files"),
        pytest.param("directory | 256", crowd(100_000), False, "more than 256 files", marks=pytest.mark.long),
        (
            "Matching lines kept from one log | 256 KiB",
            failures_for_half_a_day,
            True,
            "more than 256 KiB of it matched",
        ),
        ("Logs with matching lines, per container | 24", many_failing_logs, True, "more than 24 logs"),
    ],
    ids=["line", "flood", "sparse", "scattered", "backlog", "files", "100,000 files", "matches", "logs"],
)
def test_a_log_directory_beyond_a_limit_costs_no_report_and_no_memory(node, words, misbehave, is_read, gap):
    stated("agent.md", words)
    # Moved into place whole, so that the agent cannot keep up with the writing.
    prepared = node.directory / "prepared"
    prepared.mkdir()
    misbehave(prepared)
    with capped_agent(node) as agent:
        folder = prepared.rename(node.log_dir(CULPRIT))
        append(node.log_dir(NEIGHBOUR) / "taskmanager.log", task_failure())
        agent.wait_incident(NEIGHBOUR, HEAP)
        if is_read:
            agent.wait_incident(CULPRIT, HEAP)
        node.barrier(agent)
        node.pmem_kill(CULPRIT)
        assert gap in gaps_of(agent.wait_incident(CULPRIT, "yarn-pmem-kill"))
        print("peak", peak_memory(agent) // KIB, "KiB")
        assert is_sanitized() or peak_memory(agent) < 32 * MIB
    shutil.rmtree(folder)


def kept_lines(agent, cause=None):
    bundle = agent.wait_incident(CULPRIT, cause)["bundle"]
    wait_for(bundle.exists, "the bundle")
    command = ["tar", "--zstd", "--wildcards", "-xOf", bundle, "logs/*"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def marked(count, line="mark-{}\n"):
    return numbered(line, count)


def frames_then_a_cause(count):
    return task_failure() + marked(count, "\tat a.B.c(B.java:{})\n") + "Caused by: mark-0\n"


def options_listed(count):
    return f"{stamp()} INFO  Runner [] -  JVM Options:\n{marked(count)}Classpath: mark-0\n{task_failure()}"


@pytest.mark.parametrize(
    "words, text, kept",
    [
        # The failure brings a head, an exception line and one frame of its own.
        ("Frames kept after each exception line | 6", lambda: task_failure() + marked(50, "\tat mark-{}\n"), 5),
        ("Lines kept of one record | 300", lambda: task_failure() + marked(1000), 297),
        ("40 after a match where no date", lambda: f"java.lang.OutOfMemoryError: Java heap space\n{marked(99)}", 40),
        ("Lines of one record | 2,000", lambda: frames_then_a_cause(1990), 1),
        ("Lines of one record | 2,000", lambda: frames_then_a_cause(2000), 0),
        (
            "Lines kept of a kernel report or another [`until` span](signatures.md) | 2,000",
            lambda: options_listed(19_990),
            2001,
        ),
        ("the closing line if it comes within 20,000", lambda: options_listed(20_010), 2000),
    ],
    ids=["frames", "dated", "undated", "long", "too long", "span", "endless span"],
)
def test_what_is_kept_of_a_long_record(node, words, text, kept):
    stated("agent.md", words)
    (node.log_dir(CULPRIT) / "taskmanager.log").write_text(text())
    with capped_agent(node) as agent:
        assert kept_lines(agent).count("mark-") == kept


@pytest.mark.parametrize("length", [24, 25])
def test_a_time_with_no_date_ends_a_record_only_near_the_start_of_its_line(node, length):
    stated("analyze.md", "24 before a time with no date")
    later = f"{'x' * (length - 1)} 03:00:01,000 INFO Going on.\n" + marked(10)
    (node.log_dir(CULPRIT) / "taskmanager.log").write_text(task_failure() + later)
    with capped_agent(node) as agent:
        assert ("mark-9" in kept_lines(agent)) == (length > 24)


@pytest.mark.parametrize(
    "parents, is_hidden", [(["a"] * 14, True), (["a"] * 15, False), (["a" * 40] * 6, True), (["a" * 41] * 6, False)]
)
def test_a_secret_whose_name_is_spread_over_nested_keys(node, parents, is_hidden):
    stated("report-format.md", "parents count towards its name up to 16 levels and 256 bytes")
    keys = "\n".join(f"{' ' * depth}{key}:" for depth, key in enumerate([*parents, "access", "key"]))
    (node.log_dir(CULPRIT) / "taskmanager.log").write_text(f"{task_failure()}{keys} hunter2\n")
    with capped_agent(node) as agent:
        kept = kept_lines(agent)
    assert "key: " in kept and ("hunter2" not in kept) == is_hidden


@pytest.mark.parametrize("count, is_whole", [(60, True), (85, False)])
def test_a_record_that_names_its_container_late(node, count, is_whole):
    stated("agent.md", "The part of a record before the line that names a container | 128 KiB of memory")
    filler = marked(count, f"mark-{{}} {'x' * KIB}\n")
    with capped_agent(node) as agent:
        append(node.log_dir(MASTER) / "jobmanager.log", f"{task_failure()}{filler}It was {CULPRIT}.\n")
        node.barrier(agent)
    stored = subprocess.run(["zstd", "-dc", *agent.state.glob(f"containers/{CULPRIT}*")], capture_output=True).stdout
    assert stored.count(b"mark-") == count if is_whole else 60 < stored.count(b"mark-") < count


def test_records_that_are_alike_are_counted(node):
    stated("agent.md", "Records that are alike | The first 8, the latest")
    (node.log_dir(CULPRIT) / "taskmanager.log").write_text(task_failure() * 500)
    with capped_agent(node) as agent:
        assert 8 < kept_lines(agent).count("OutOfMemoryError") <= 10


@pytest.mark.parametrize("count, is_hidden", [(120, True), (130, False)])
def test_a_secret_that_goes_on_in_a_later_batch(node, count, is_hidden):
    stated("report-format.md", "128 lines back into an earlier batch")
    log = node.log_dir(CULPRIT) / "taskmanager.log"
    log.write_text(f"{stamp()} INFO  Runner [] -  JVM Options:\npassword: |\n" + marked(count, "  part {}\n"))
    with capped_agent(node) as agent:
        wait_for(lambda: list(agent.state.glob(f"containers/{CULPRIT}*")), "the first batch to be stored")
        append(log, f"  hunter2\nClasspath: none\n{task_failure()}")
        assert ("hunter2" not in kept_lines(agent)) == is_hidden


def test_only_the_latest_lines_about_the_node_are_kept(node):
    stated("agent.md", "The NodeManager's lines about the node itself | 32")
    with capped_agent(node) as agent:
        node.nodemanager_says(*(NODE_LINE.format(number) for number in range(100)))
        node.pmem_kill(CULPRIT)
        assert re.findall(r"mark-(\d+)", kept_lines(agent)) == [str(number) for number in range(68, 100)]


def test_a_log_that_names_too_many_containers(node):
    stated("agent.md", "Containers that one application's logs name | 4,096")
    logger = "org.apache.flink.runtime.resourcemanager.active.ActiveResourceManager"
    lines = (f"{stamp()} INFO  {logger} [] - Stopping worker {container_id(2 + n)}.\n" for n in range(20_000))
    with capped_agent(node) as agent:
        append(node.log_dir(MASTER) / "jobmanager.log", "".join(lines) + task_failure())
        assert "more than 4,096 containers" in gaps_of(agent.wait_incident(MASTER))


def test_a_record_that_names_too_many_containers(node):
    stated("agent.md", "Containers that one record names | 64")
    named = " ".join(container_id(2 + number) for number in range(300))
    with capped_agent(node) as agent:
        append(node.log_dir(MASTER) / "jobmanager.log", task_failure(f"Java heap space {named}"))
        node.barrier(agent)
    assert len(list(agent.state.glob("containers/*_0001_01_*"))) == 64


def test_too_many_gaps(node):
    stated("agent.md", "Gaps about one container | 24")
    for number in range(200):
        (node.log_dir(CULPRIT) / f"link-{number}").symlink_to("nowhere")
    with capped_agent(node) as agent:
        node.pmem_kill(CULPRIT)
        assert gaps_of(agent.wait_incident(CULPRIT)).count("links and special files") == 24


def test_ended_containers_beyond_the_limit_are_forgotten(node):
    stated("agent.md", "Ended containers remembered after their logs are gone | 512")
    with capped_agent(node) as agent:
        for number in range(1500):
            node.routine_stop(container_id(2 + number))
        node.barrier(agent)
        agent.stop()
        agent.start()
        wait_for(lambda: 500 < len(list(agent.state.glob("containers/[!.]*"))) <= 512, "the oldest to be dropped")


@pytest.mark.long
def test_the_ledger_forgets_the_oldest_containers(node):
    stated("agent.md", "Forgotten containers whose reports are remembered | 1,000")
    containers = [container_id(2, application=10_000 + number) for number in range(1800)]
    with capped_agent(node) as agent:
        for container in containers:
            node.pmem_kill(container)
        wait_for(lambda: agent.log.count(": yarn-pmem-kill: ") == len(containers), "each report", 600)
        ledger = agent.state / "ledger"
        wait_for(lambda: ledger.exists() and ledger.read_text().count("container_") == 512 + 1000, "the pruning")


def test_a_container_that_fails_in_many_episodes_has_each_reported_once(node):
    stated("agent.md", "Incidents of one container that are remembered apart | 8")
    with capped_agent(node) as agent:
        append(node.log_dir(CULPRIT) / "taskmanager.log", "".join(task_failure(seconds_ago=610 * n) for n in EPISODES))
        for _ in range(2):
            assert node.barrier(agent) == [(CULPRIT, HEAP)] * len(EPISODES)
            append(node.log_dir(CULPRIT) / "taskmanager.log", task_failure())


def option_files(count, size):
    def prepare(work_dir):
        for number in range(count):
            (work_dir / f"options-{number}").write_text("-Xss1m".ljust(size))
        return [f"@options-{number}" for number in range(count)]

    return prepare


def command_line(words):
    return lambda _: ["@script"] + ["-XX:+UseG1GCx"] * (words - len(["java", "@script", "Main"]))


@pytest.mark.parametrize(
    "words, options, variable, gap",
    [
        ("8 option files", option_files(8, MIB), 64 * KIB, None),
        ("8 option files", option_files(1000, 10), 0, "no more than 8 option files"),
        ("1 MiB for each file", option_files(1, MIB + 1), 0, "options-0: it is too large"),
        ("64 KiB for each variable", option_files(0, 0), 64 * KIB + 1, "only its first 64 KiB"),
        ("10,000 words in the JVM's command line", command_line(10_000), 0, None),
        ("10,000 words in the JVM's command line", command_line(10_001), 0, "only its first 10,000 words"),
    ],
    ids=["within", "files", "size", "variable", "words", "more words"],
)
def test_a_launch_beyond_a_limit(node, monkeypatch, words, options, variable, gap):
    stated("resident-memory.md", words)
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", " " * variable)
    work_dir = node.work_dir(CULPRIT)
    arguments = [*options(work_dir), "Main"]
    # The shell takes its first argument for the name of a script.
    (work_dir / arguments[0]).write_text("read line")
    node.launch(CULPRIT, ["java", *arguments], executable="/bin/sh", stdin=subprocess.PIPE)
    with capped_agent(node) as agent:
        node.pmem_kill(CULPRIT)
        gaps = gaps_of(agent.wait_incident(CULPRIT))
    assert gap in gaps if gap else not any(word in gaps for word in ("options-", "JAVA_TOOL_OPTIONS", "10,000"))


@pytest.mark.parametrize(
    "content, uses, is_read",
    [
        ("-Xss1m", 63, True),
        ("-Xss1m", 64, False),
        ("".join(f"-Dk{number}=v " for number in range(9999)), 1, True),
        ("-XX:+UseG1GCx " * 9999, 1, True),
        ("-ea " * 10_000, 1, False),
        ("-ea " * (MIB // 4), 64, False),
        ("-Dk=".ljust(MIB, "v"), 7, True),
        ("-Dk=".ljust(MIB, "v"), 63, False),
    ],
    ids=["uses", "more uses", "words", "wrong words", "more words", "millions of words", "bytes", "more bytes"],
)
def test_option_files_that_add_up(node, content, uses, is_read):
    stated("advice.md", "may add up to 64 uses, 10,000 words and 8 MiB")
    work_dir = node.work_dir(CULPRIT)
    for name, text in (("many", content), ("last", "-Xmx768m"), ("@many", "read line")):
        (work_dir / name).write_text(text)
    node.launch(CULPRIT, ["java", *["@many"] * uses, "@last", "Main"], executable="/bin/sh", stdin=subprocess.PIPE)
    with capped_agent(node) as agent:
        node.pmem_kill(CULPRIT)
        incident = agent.wait_incident(CULPRIT)
        assert is_sanitized() or peak_memory(agent) < 32 * MIB
    assert ((incident["report"]["containers"][0]["jvm"] or {}).get("max_heap") == 768 * MIB) == is_read
    assert ("option files are left out" in gaps_of(incident)) != is_read


def numbered(line, count):
    return "".join(map(line.format, range(count)))


FLINK_CONFIGURATIONS = {
    "largest": ("config.yaml", numbered(f"taskmanager.memory.{'x' * 75}{{}}: 1\n", 9999), None),
    "numbers": ("config.yaml", f"list: [{'1.1234567890123457e300,' * 19_996}]", None),
    "long list": ("config.yaml", f"list: [{'1,' * 524_000}]", "20000 keys and values"),
    "keys": ("config.yaml", numbered("k{}: 1\n", 100_000), "20000 keys and values"),
    "aliased keys": (
        "config.yaml",
        f"a: &a {{{numbered('k{}: 1,', 1000)}}}\n" + numbered("k{}: *a\n", 600),
        "20000 keys and values",
    ),
    "aliased text": ("config.yaml", f"a: &a {'x' * 100_000}\n" + numbered("k{}: *a\n", 9000), "more than 1 MiB"),
    "most lines": ("flink-conf.yaml", f"{'p' * 250}:\n" + numbered(" k{}: 1\n", 9998), None),
    "lines": ("flink-conf.yaml", "a\n" * 524_000, "10000 settings"),
    "bytes": ("config.yaml", "#" * MIB, "it is too large"),
}


@pytest.mark.parametrize("name, content, gap", FLINK_CONFIGURATIONS.values(), ids=FLINK_CONFIGURATIONS)
def test_a_huge_flink_configuration_costs_no_report_and_no_memory(node, name, content, gap):
    stated("agent.md", "A container's Flink configuration | 1 MiB, about 10,000 settings")
    (node.work_dir(CULPRIT) / name).write_text(f"yarn.application.name: orders\n{content}")
    command = ["java", "-c", "read line", "org.apache.flink.yarn.YarnTaskExecutorRunner"]
    node.launch(CULPRIT, command, executable="/bin/sh", stdin=subprocess.PIPE)
    with capped_agent(node) as agent:
        node.pmem_kill(CULPRIT)
        incident = agent.wait_incident(CULPRIT)
        assert is_sanitized() or peak_memory(agent) < 32 * MIB
    assert incident["job"]["name"] == (None if gap else "orders")
    assert gap in gaps_of(incident) if gap else name not in gaps_of(incident)


def test_a_container_with_too_many_processes(node):
    stated("resident-memory.md", "512 live processes and 32 dead ones")
    script = "for n in $(seq 600); do sleep 600 & done; echo started; read line"
    shell = node.launch(CULPRIT, ["sh", "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    try:
        shell.stdout.readline()
        with capped_agent(node) as agent:
            node.barrier(agent)
            os.killpg(shell.pid, signal.SIGKILL)
            node.barrier(agent)
            node.pmem_kill(CULPRIT)
            assert "only 512 processes" in gaps_of(agent.wait_incident(CULPRIT))
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)


def test_only_so_many_dead_processes_are_remembered(node):
    stated("resident-memory.md", "32 dead ones")
    script = (
        'for n in $(seq 100); do sleep 600 & all="$all $!"; done; echo; read line; kill $all; wait; echo; read line'
    )
    shell = node.launch(CULPRIT, ["sh", "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)

    def processes():
        bundle = agent.wait_incident(CULPRIT)["bundle"]
        wait_for(bundle.exists, "the bundle")
        manifest = subprocess.run(["tar", "--zstd", "-xOf", bundle, "manifest.json"], capture_output=True, check=True)
        return [process["name"] for process in json.loads(manifest.stdout)["observations"][0]["processes"]]

    try:
        shell.stdout.readline()
        with capped_agent(node) as agent:
            node.barrier(agent)
            shell.stdin.write(b"\n")
            shell.stdout.readline()
            node.barrier(agent)
            node.pmem_kill(CULPRIT)
            assert processes() == ["sleep"] * 32 + ["sh"]
    finally:
        os.killpg(shell.pid, signal.SIGKILL)


@pytest.mark.parametrize("size", [4 * MIB - 256 * KIB, 4 * MIB + 256 * KIB], ids=["within", "beyond"])
@pytest.mark.parametrize(
    "part, gap", [("command line", "4 MiB of them"), ("environment", "environment: it is too large")]
)
def test_a_huge_command_line_or_environment(node, monkeypatch, part, gap, size):
    stated("resident-memory.md", "command line is cut at 4 MiB, and a larger environment is not read")
    words = ["x" * 64 * KIB] * (size // (64 * KIB))
    if part == "environment":
        for number, word in enumerate(words):
            monkeypatch.setenv(f"FILLER_{number}", word)
    command = ["java", "-c", "read line", *(words if part == "command line" else [])]

    def allow_it():
        resource.setrlimit(resource.RLIMIT_STACK, (32 * MIB, 32 * MIB))

    node.launch(CULPRIT, command, executable="/bin/sh", stdin=subprocess.PIPE, preexec_fn=allow_it)
    monkeypatch.undo()
    with capped_agent(node) as agent:
        node.pmem_kill(CULPRIT)
        assert (gap in gaps_of(agent.wait_incident(CULPRIT))) == (size > 4 * MIB)


@pytest.mark.parametrize("announced, reach", [(4096, 4351), (GIB, 64 * KIB + 255)])
@pytest.mark.parametrize("is_doubted", [True, False])
def test_the_doubt_after_a_quotation_ends(node, announced, reach, is_doubted):
    stated("security.md", "in the next 4,351 characters", "a larger size, up to 64 KiB")
    with capped_agent(node) as agent:
        node.nodemanager_says(f"It ended.\nLast {announced} bytes of stderr :\n{'x' * (reach - 1 - is_doubted)}")
        append(node.nm_log, f"{stamp()} WARN  ContainersMonitorImpl: {KILL_LINE}\n")
        node.nodemanager_says("Resource usage is as before")
        assert node.barrier(agent) == ([] if is_doubted else [(CULPRIT, "yarn-pmem-kill")])


def test_many_jobs_with_long_names(node):
    stated("metrics.md", "50 jobs on a node", "120 bytes in a label")
    stated("shipping.md", "1,024 bytes in a job's name")
    containers = [container_id(2, application=number) for number in range(1, 81)]
    for container in containers:
        node.launch(container, ["sleep", "600"])

    def resourcemanager(request):
        return 200, {"app": {"user": "etl", "queue": "q", "name": request.name.rpartition("/")[2].ljust(MIB, "x")}}

    def names():
        heartbeat = agent.central / "nodes/n1.json"
        found = json.loads(heartbeat.read_text())["containers"] if heartbeat.exists() else []
        found = [entry["job"]["name"] for entry in found if entry["job"]["name"]]
        return len(found) == len(containers) and sorted(found)

    port = free_port()
    flags = "--node", "n1", "--heartbeat-interval", "1s", "--metrics-address", port
    with FakeServer(resourcemanager) as server, capped_agent(node, "--rm-urls", server.url, *flags) as agent:
        assert wait_for(names, "the jobs' names") == [application_of(c).ljust(1024, "x") for c in containers]
        jobs = {name: n for name, n in samples(scrape(port)).items() if name.startswith("killwatch_job_containers")}
    named = [name.partition('name="')[2].partition('"')[0] for name in jobs if 'other="true"' not in name]
    assert (len(named), sum(jobs.values())) == (50, len(containers))
    assert {len(name.encode()) for name in named} == {120}


def test_idle_connections_do_not_keep_the_metrics_from_others(node):
    stated("metrics.md", "128 connections, 32 from one client, idle for 10 s")
    port = free_port()
    with capped_agent(node, "--metrics-address", port), contextlib.ExitStack() as stack:
        wait_for(lambda: scrape(port), "the metrics")
        idle = [stack.enter_context(socket.create_connection(("127.0.0.1", port), 120)) for _ in range(100)]
        for connection in idle:
            with contextlib.suppress(ConnectionResetError):
                assert connection.recv(1) == b""
        assert wait_for(lambda: scrape(port), "the metrics")


def test_connections_beyond_the_limits_get_no_answer(node):
    stated("metrics.md", "128 connections, 32 from one client")
    port = free_port()

    def connect(client):
        return stack.enter_context(socket.create_connection(("127.0.0.1", port), 120, (f"127.0.0.{2 + client}", 0)))

    def is_answered(client):
        with contextlib.suppress(ConnectionError), connect(client) as connection, connection.makefile("rb") as reply:
            connection.sendall(b"GET /metrics HTTP/1.0\r\n\r\n")
            return b"killwatch_" in reply.read()
        return False

    with capped_agent(node, "--metrics-address", port), contextlib.ExitStack() as stack:
        wait_for(lambda: scrape(port), "the metrics")
        idle = [connect(0) for _ in range(31)]
        assert is_answered(0)
        idle.append(connect(0))
        assert not is_answered(0)
        idle += [connect(1 + number % 3) for number in range(127 - len(idle))]
        assert is_answered(4)
        idle.append(connect(4))
        assert not is_answered(4)


def test_a_question_to_yarn_is_dropped_after_its_last_try(node):
    stated("shipping.md", "200 tries")

    def tries(container):
        return sum(container in request.name for request in server.requests)

    with (
        FakeServer(lambda _: (503, b"")) as server,
        capped_agent(node, "--nm-url", server.url, env=preloading("time_warp")),
    ):
        # Questions take turns, so the first would be asked again while the second is.
        for container in (CULPRIT, NEIGHBOUR):
            node.log_dir(container)
            wait_for(lambda container=container: tries(container) >= 200, "the tries")
        assert tries(CULPRIT) == 200


def test_the_waits_between_tries_stop_growing(node):
    stated("shipping.md", "half a second, then twice as long each time up to 30 seconds, less up to half at random")
    env = {**preloading("time_warp"), "TELL_SLEEPS": "1"}
    with FakeServer(lambda _: (503, b"")) as server, capped_agent(node, "--nm-url", server.url, env=env) as agent:
        node.log_dir(CULPRIT)
        agent.wait_log("skipped a sleep", 40)
        waits = [int(wait) for wait in re.findall(r"skipped a sleep of (\d+) ms", agent.log)]
    for failures, wait in enumerate(waits):
        longest = min(500 << failures, 30_000)
        assert longest / 2 <= wait <= longest


def test_the_spool_stays_within_its_size(node):
    stated("shipping.md", "At `spool-max`, or on a full disk, the spool gives up the oldest bundles")
    containers = [container_id(2, application=number) for number in range(1, 61)]
    with (
        FakeServer(lambda _: (503, b"")) as server,
        capped_agent(node, "--central", server.url, "--spool-max", "20k") as agent,
    ):
        for container in containers:
            node.pmem_kill(container)
        agent.wait_log(": yarn-pmem-kill: ", len(containers))
    sizes = [path.stat().st_size for path in agent.state.glob("spool/*container_*")]
    assert 10 * KIB < sum(sizes) <= 20 * KIB and len(sizes) < len(containers)
    assert "raise 'spool-max'" in agent.log


@pytest.mark.parametrize("extra", [pytest.param(0, marks=pytest.mark.long), 1])
def test_a_huge_answer_from_yarn(node, extra):
    stated("shipping.md", "4 MiB in an answer from YARN's REST")
    answer = json.dumps({"app": {"user": "etl", "queue": "q", "name": "orders"}}).encode().ljust(4 * MIB + extra)
    node.launch(CULPRIT, ["sleep", "600"])
    flags = "--node", "n1", "--heartbeat-interval", "1s"
    with FakeServer(lambda _: (200, answer)) as server, capped_agent(node, "--rm-urls", server.url, *flags) as agent:
        heartbeat = agent.central / "nodes/n1.json"
        if extra:
            agent.wait_log("larger than 4 MiB")
        else:
            wait_for(lambda: heartbeat.exists() and "orders" in heartbeat.read_text(), "the job's name")


@pytest.mark.parametrize("extra", [0, 1])
def test_a_long_login(node, extra):
    stated("shipping.md", "16 KiB in the login for HTTPS PUT")
    login = node.directory / "login"
    login.write_text("ops:".ljust(16 * KIB + extra, "x"))
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        central = f"https://127.0.0.1:{refusing.getsockname()[1]}"
        with capped_agent(node, "--central", central, "--credentials-file", login) as agent:
            node.pmem_kill(CULPRIT)
            agent.wait_log("It will be tried again")
    assert ("the credentials must be one line" in agent.log) == bool(extra)


def alert_about_silent_nodes(folder, count, *receivers):
    central = Central(folder / "central")
    for number in range(count):
        central.heartbeat(f"worker-{number}", ago=600 * MINUTE)
    config = folder / "alert.yaml"
    config.write_text(json.dumps({"channels": {receiver.type: receiver.settings() for receiver in receivers}}))
    run_capped(folder, "alert", central.path, "--once", "--state-dir", "state", "--config", config)


def test_a_storm_fills_each_message_to_its_limit(tmp_path):
    sizes = {"slack": 4000, "dingtalk": 8000, "feishu": 8000, "wecom": 2048}
    stated("alerting.md", "poll with news | 100 alerts", "2 s | 4,000 bytes", "6 s | 8,000 bytes")
    stated("alerting.md", "1.2 s | 8,000 bytes", "6 s | 2,048 bytes")
    with Receiver() as hook, all_bots() as bots:
        alert_about_silent_nodes(tmp_path, 1050, hook, *bots)
    assert [len(body["alerts"]) for body in hook.taken] == [100] * 10 + [50]
    for bot in bots:
        [text] = bot.taken
        assert sizes[bot.type] - 400 < len(text.encode()) <= sizes[bot.type]


def test_alertmanager_gets_a_storm_in_batches(tmp_path):
    stated("alerting.md", "`alertmanager` | poll | 100 alerts")
    with Receiver() as alertmanager:
        alertmanager.type = "alertmanager"
        alert_about_silent_nodes(tmp_path, 250, alertmanager)
    assert [len(batch) for batch in alertmanager.taken] == [100, 100, 50]


@pytest.mark.parametrize("extra", [0, 1])
def test_a_channels_huge_reply(tmp_path, extra):
    stated("alerting.md", "A channel's reply | 1 MiB")
    with Receiver() as hook:
        hook.replies = [(200, bytes(MIB + extra))]
        alert_about_silent_nodes(tmp_path, 1, hook)
    assert len(hook.requests) == 1 + extra


@pytest.mark.parametrize("asked, waited", [(30 * MINUTE, 30 * MINUTE), (5 * HOUR, HOUR)])
def test_a_channel_that_asks_for_a_long_wait(tmp_path, asked, waited):
    stated("alerting.md", "`Retry-After` | 1 hour")
    with Receiver() as hook:
        hook.replies = [(429, b"", {"Retry-After": asked})]
        alert_about_silent_nodes(tmp_path, 1, hook)
    (pause,) = json.loads((tmp_path / "state/alert/alerts").read_text().splitlines()[1])["pauses"]
    start, end = (datetime.fromisoformat(pause[key]).timestamp() for key in ("from", "until"))
    assert round(end - start) == waited


@pytest.mark.parametrize("length", [2000, 2001, MIB])
def test_the_long_texts_of_an_alert(tmp_path, length):
    stated("alerting.md", "An alert's detail, fix or change | 2,000 bytes each")
    advice = {"text": "f" * length, "set": {"k": "c" * (length - 2)}, "unset": [], "remove_flags": {}}
    central = Central(tmp_path / "central")
    for number in range(3):
        central.incident(1, 2 + number, MINUTE, "orders", summary="d" * length, advice=[advice])
    with Receiver() as hook:
        alert_about_silent_nodes(tmp_path, 0, hook)
    (alert,) = hook.alerts()
    for text in (alert["detail"], alert["fix"], alert["change"]):
        assert 1990 < len(text.removesuffix("…")) <= 2000 and text.endswith("…") == (length > 2000)


@pytest.mark.parametrize("count", [5, 6])
def test_few_alerts_are_told_in_full(tmp_path, count):
    stated("alerting.md", "Up to five alerts are told in full")
    with all_bots() as bots:
        alert_about_silent_nodes(tmp_path, count, bots[1])
    assert (f"{count} firing" in bots[1].taken[0]) == (count > 5)


@pytest.fixture
def silent_server():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"


@pytest.mark.long
def test_silent_servers_are_given_up_on(node, silent_server):
    stated("shipping.md", "10 s to connect; 30 s at under 64 bytes a second")
    stated("shipping.md", "5 s for an answer from YARN's REST", "4,096 open questions")
    with capped_agent(node, "--central", silent_server, "--nm-url", silent_server) as agent:
        for number in range(6000):
            node.log_dir(container_id(2 + number))
        node.pmem_kill(NEIGHBOUR)
        agent.wait_log("may lack exact limits")
        wait_for(lambda: "It will be tried again" in agent.log, "the upload to be given up on", 300)
        assert list(agent.state.glob(f"spool/*{NEIGHBOUR}*")) and "courier has ended" not in agent.log

    stated("doctor.md", "45 seconds for the destination and 5 for each")
    flags = "--state-dir", agent.state, "--central", silent_server, "--nm-url", silent_server
    checks = json.loads(run_capped(node.directory, "doctor", "--json", "--config", os.devnull, *node.flags, *flags)[0])
    assert silent_server in str(checks)


@pytest.mark.long
def test_a_silent_channel_is_given_up_on(tmp_path, silent_server):
    stated("alerting.md", "One request | 10 s")
    central = Central(tmp_path / "central")
    for number in range(3):
        central.incident(1, 2 + number, MINUTE, "orders")
    with Receiver() as receiver:
        config = tmp_path / "alert.yaml"
        config.write_text(json.dumps({"channels": {"a": {"url": silent_server}, "b": receiver.settings()}}))
        _, output = run_capped(tmp_path, "alert", central.path, "--once", "--state-dir", "state", "--config", config)
    assert len(receiver.alerts()) == 1 and "Timeout was reached" in output
