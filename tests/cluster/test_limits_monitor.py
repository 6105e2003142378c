"""The limits on watching a container's memory, under caps. The clock and the cost of smaps are simulated."""

import contextlib
import json
import os
import re
import struct
import subprocess
import sys

import pytest
from support import BUILD
from support.agent import container_id
from support.limits import MIB, caps, inspect_capped, stated

CONTAINER = container_id(2)
HOUR = 3600
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
GROWING = "import sys\nheld = []\nfor _ in sys.stdin:\n    held.append(b'x' * (40 << 20))\n    print(flush=True)"
MAPPING = "import mmap, os, sys\nheld = mmap.mmap(os.open(sys.argv[1], os.O_RDWR), 0)"


@contextlib.contextmanager
def monitor(node, read_cost_ms, limits=0):
    """Gives a function that ticks, and returns the counts so far."""
    arguments = node.local_dir, CONTAINER, str(read_cost_ms), str(limits)
    command = [*caps(64 * MIB), BUILD / "tests/tools/monitor_driver", *arguments]
    with subprocess.Popen(command, **PIPES) as driver:

        def tick(times, seconds=1, pid=0):
            print(times, seconds, pid, file=driver.stdin, flush=True)
            return json.loads(driver.stdout.readline())

        yield tick
    assert driver.returncode == 0


def idle_jvm(node, container=CONTAINER, *arguments, **options):
    command = ["java", "-c", "echo; read line", *arguments]
    node.launch(container, command, executable="/bin/sh", **PIPES, **options).stdout.readline()


def test_a_long_life_fills_the_timeline_and_the_snapshots(node):
    stated("resident-memory.md", "up to 160 points for any length of life", "Six snapshots are kept")
    idle_jvm(node)
    with monitor(node, read_cost_ms=1) as tick:
        counts = [tick(5, 30) for _ in range(400)]
    assert counts[-1]["reads"] > 30
    assert (max(c["points"] for c in counts), max(c["snapshots"] for c in counts)) == (160, 6)


def test_a_growing_process_is_left_alone_between_reads(node):
    stated("resident-memory.md", "One process | Is read for at most 2% of the time")
    process = node.launch(CONTAINER, [sys.executable, "-c", GROWING], **PIPES)

    def grow():
        print(file=process.stdin, flush=True)
        process.stdout.readline()

    grow()
    with monitor(node, read_cost_ms=200) as tick:
        assert any(tick(1)["reads"] for _ in range(100))
        grow()
        assert [tick(1)["reads"] for _ in range(10)] == [1] * 9 + [2]


def test_first_looks_share_one_budget(node):
    stated("resident-memory.md", "First looks and growth, whole node | 2% of a core, with 2 seconds saved up")
    with monitor(node, read_cost_ms=100) as tick:
        tick(2, HOUR)
        for number in range(100):
            idle_jvm(node, container_id(2 + number))
        # 2 s saved and 2 s earned; the timer adds its 0.2 s, and each budget may overdraw by one read.
        assert 38 <= tick(100)["reads"] <= 44


def test_the_timer_has_a_smaller_budget(node):
    stated("resident-memory.md", "The timer, whole node | 0.03% of a core")
    for number in range(10):
        idle_jvm(node, container_id(2 + number))
    with monitor(node, read_cost_ms=200) as tick:
        before = tick(360, 10)["reads"]
        # Ten hours earn 10.8 s. Left to itself, the timer would read 200 times.
        assert 53 <= tick(1200, 30)["reads"] - before <= 55


@pytest.mark.parametrize("size", [2 * MIB, 2 * MIB + 8])
def test_a_large_hsperfdata_file(node, size):
    stated("resident-memory.md", "hsperfdata may have 2 MiB")
    header = b"\xca\xfe\xc0\xc0\x01\x02\x00\x01".ljust(24, b"\0") + struct.pack("<II", 32, 1)
    entry = struct.pack("<IIIc3xI", size - 32, 20, 0, b"J", 40) + b"java.threads.live\0\0\0" + struct.pack("<q", 4242)
    path = node.work_dir(CONTAINER) / "hsperfdata_etl/1"
    path.parent.mkdir()
    path.write_bytes((header + entry).ljust(size, b"\0"))
    command = ["java", "-c", f"{MAPPING}\nprint(flush=True)\nsys.stdin.read()", path]
    node.launch(CONTAINER, command, executable=sys.executable, **PIPES).stdout.readline()
    report = inspect_capped(node)
    assert bool(re.search(r"\b4242\b", str(report["containers"]))) or size > 2 * MIB
    assert ("hsperfdata" in str(report["gaps"])) == (size > 2 * MIB)


def through_links(work_dir, count):
    for number in range(count):
        (work_dir / f"link-{number + 1}").symlink_to(f"link-{number}" if number else "options")
    return f"link-{count}"


def through_steps(_, count):
    return "./" * (count - 1) + "options"


@pytest.mark.parametrize("extra", [0, 1])
@pytest.mark.parametrize("path_of, most", [(through_links, 16), (through_steps, 256)])
def test_a_winding_path_to_a_jobs_file(node, monkeypatch, path_of, most, extra):
    stated("resident-memory.md", "may have 16 links and 256 steps")
    work_dir = node.work_dir(CONTAINER)
    (work_dir / "options").write_text("-Xmx768m")
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", f"-XX:VMOptionsFile={path_of(work_dir, most + extra)}")
    idle_jvm(node)
    report = inspect_capped(node)
    assert (str(768 * MIB) in str(report["containers"])) != bool(extra), report["gaps"]
    assert any(re.search("links|too long", gap["reason"]) for gap in report["gaps"]) == bool(extra), report["gaps"]


@pytest.mark.parametrize("others, is_found", [(4000, True), (4100, False)])
def test_flinks_jar_in_a_crowded_directory(node, others, is_found):
    stated("resident-memory.md", "among 4,096 names in the working directory")
    work_dir = node.work_dir(CONTAINER)
    (work_dir / "config.yaml").write_text("taskmanager.memory.process.size: 4g\n")
    for number in range(6000):
        (work_dir / (f"part-{number}" if number % 10 else f"flink-dist-1.19.{number}.jar")).touch()
    # The file system chooses the order, so the jar that stays is picked from its listing.
    for name in os.listdir(work_dir):
        if others <= 0:
            break
        if name.endswith(".jar"):
            (work_dir / name).unlink()
        else:
            others -= 1
    idle_jvm(node, CONTAINER, "org.apache.flink.yarn.YarnTaskExecutorRunner")
    assert ('"1.19' in json.dumps(inspect_capped(node))) == is_found


@pytest.mark.parametrize("others, limit", [(4095, 4096 * MIB), (4096, 0)])
def test_limits_of_containers_that_never_start(node, others, limit):
    stated("agent.md", "Memory limits of containers that have not started yet | 4,096")
    with monitor(node, read_cost_ms=1, limits=1 + others) as tick:
        idle_jvm(node)
        assert tick(10)["limit"] == limit


@pytest.mark.parametrize("age, found_by", [(29, 60), (60, 121)])
def test_a_process_that_enters_its_container_late(node, age, found_by):
    stated("resident-memory.md", "more than 30 seconds after its start can go unseen for 2 minutes")
    command = ["sh", "-c", 'read line; cd "$0"; echo; read line', node.work_dir(CONTAINER)]
    with monitor(node, read_cost_ms=1) as tick:
        tick(1)
        process = subprocess.Popen(command, cwd=node.directory, **PIPES)
        node.processes.append(process)
        tick(age)
        print(file=process.stdin, flush=True)
        process.stdout.readline()
        seen = [tick(1, pid=process.pid)["knows_pid"] for _ in range(age, found_by)]
    assert seen[-1] and (sum(seen) <= 2) == (age > 30)


def test_a_dead_process_is_forgotten(node):
    stated("agent.md", "a kill that gives only a pid | 10 minutes after the process ended")
    process = node.launch(CONTAINER, ["sleep", "600"])
    with monitor(node, read_cost_ms=1) as tick:
        assert tick(2, pid=process.pid)["knows_pid"]
        process.kill()
        process.wait()
        assert tick(60, 10, process.pid)["knows_pid"]
        assert not tick(1, pid=process.pid)["knows_pid"]


def test_timelines_and_snapshots_at_their_bounds():
    stated("resident-memory.md", "marks the first 3 warnings and the latest", "first 64 columns", "above 2^52")
    stated("resident-memory.md", "4 TiB (virtual size at 256 TiB), 49 days of GC time and an age of 13 years")
    stated("resident-memory.md", "over 8 TiB resident, a figure above 2^50 or an address above 2^57")
    subprocess.run([*caps(64 * MIB), BUILD / "tests/unit/test_timeline_limits"], check=True, timeout=600)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a process other groups")
@pytest.mark.parametrize(
    "count, mode, is_read",
    [(256, 0o640, True), (257, 0o640, False), (256, 0o604, False), (257, 0o604, False), (257, 0o644, True)],
)
def test_a_job_in_many_groups(node, monkeypatch, count, mode, is_read):
    stated("resident-memory.md", "Of a job's groups, the first 256 are known")
    groups = range(50_001, 50_000 + count)  # beside its own
    options = node.work_dir(CONTAINER) / "options"
    options.write_text("-Xmx768m")
    options.chmod(mode)
    os.chown(options, 0, groups[-1])
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-XX:VMOptionsFile=options")
    idle_jvm(node, user=65534, group=65534, extra_groups=groups)
    report = inspect_capped(node)
    assert (str(768 * MIB) in str(report["containers"])) == is_read, str(report["gaps"])
