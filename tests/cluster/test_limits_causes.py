"""How far the cause rules and signatures look around a line, from both sides and under caps on memory and time."""

import json
from datetime import datetime, timedelta

import pytest
from support.agent import container_id
from support.limits import KIB, MIB, run_capped, stated
from support.trials import HEAP_ERROR, Limit, analyze, cases, padded, signature, try_both_sides, write

WORKER = container_id(2)
NOTHING = '"incidents": []'
SECOND_EPISODE = f"{WORKER}-2"
FRAME = "\tat a.B.c(B.java:1)\n"


def moment(seconds=0):
    return datetime(2025, 12, 25, 3) + timedelta(seconds=seconds)


def logged(message, seconds=0, level="INFO"):
    return f"{moment(seconds):%Y-%m-%d %H:%M:%S},000 {level} Logger - {message}\n"


def logs(folder, *texts, under="logs"):
    for number, text in enumerate(texts):
        write(folder / under / f"{number:03}.log", text)
    return analyze(folder / "logs")


def words_after_a_name(folder, lines=1, seconds=0):
    named = logged(f"Container marked as failed: {WORKER} on host: w1. Exit status: 1.")
    reason = logged("Diagnostics: Container preempted by scheduler", seconds)
    other = logged(f"Container marked as failed: {container_id(3)} on host: w1. Exit status: 1.", 3)
    return logs(folder, named + logged("Nothing.") * (lines - 1) + reason + other)


def quoted_stderr(folder, lines):
    head = logged(f"Container marked as failed: {WORKER} on host: w1. Exit status: 1. Diagnostics:", 60, "WARN")
    quote = "Last 4096 bytes of stderr :\n" + logged("Nothing.") * (lines - 1) + logged(HEAP_ERROR, 0, "ERROR")
    return logs(folder, head + quote, under=f"logs/{container_id(1)}")


def dated_trace(folder, lines=2, seconds=0):
    """The first frame is kept with the task's line."""
    head = logged(f"Map (1/1) (0a44) switched from RUNNING to FAILED on {WORKER} @ w1 (dataPort=1).")
    filler = logged(FRAME.rstrip()) * lines
    return logs(folder, padded("", 65 * KIB) + head + filler + logged(f"Caused by: {HEAP_ERROR}", seconds))


def warning_with_a_trace(before_level):
    def arguments(folder, length):
        head = f"2025-12-25 03:00:00,000 {before_level(length - 28)}WARN Enrich - Skipped a row.\n"
        return logs(folder, f"{head}java.lang.NumberFormatException: x\n{FRAME}")

    return arguments


def pasted_grep(folder, length):
    return logs(folder, f"{'$ grep ':<{length - 1}}'OutOfMemoryError: Java heap space' job.log\n")


def error_as_data(folder, length):
    head = "2025-12-25 03:00:00,000 ".ljust(length - 6, "x")
    return logs(folder, f'{head} INFO got {{"message":"{HEAP_ERROR}"}}\n')


def kill_with_no_start(folder, lines):
    usage = "Current usage: 4.1 GB of 4 GB physical memory used;\n"
    return logs(folder, usage + "and so on\n" * (lines - 2) + "Killing container.\n")


def kernel(message, seconds):
    return f"[{moment(seconds):%a %b %d %H:%M:%S %Y}] {message}\n"


def kernel_kill(seconds):
    return kernel("Memory cgroup out of memory: Killed process 41 (java) total-vm:9kB, anon-rss:8kB", seconds)


def paused_kernel_report(folder, seconds):
    cgroup = f"/hadoop-yarn/{WORKER}"
    constraint = f"oom-kill:constraint=CONSTRAINT_MEMCG,nodemask=(null),oom_memcg={cgroup},task_memcg={cgroup}"
    return logs(folder, kernel(constraint, 0) + kernel_kill(seconds))


def pid_in_use(container, seconds):
    usage = f"Memory usage of ProcessTree 41 for container-id {container}: 1 GB of 4 GB physical memory used"
    return logged(usage, seconds)


def kill_by_pid(folder, seconds=0, holders=1):
    later = "".join(pid_in_use(container_id(3 + number), 600 + number) for number in range(holders - 1))
    return logs(folder, pid_in_use(WORKER, 0) + later, kernel_kill(seconds))


def silence(seconds=0):
    return logged(f"Heartbeat of TaskManager with id {WORKER}(w1:8041) timed out.", seconds)


def end_after_trouble(folder, seconds):
    trouble = logged("Node w1:8041 reported UNHEALTHY with details: 1/1 local-dirs are bad: /data")
    return logs(folder, trouble, silence(seconds))


def pause_before(folder, seconds):
    pause = f"[{moment():%Y-%m-%dT%H:%M:%S}.000+0000][info][gc] GC(7) Pause Full (System.gc()) 9M->1M(9M) 60000.5ms\n"
    write(folder / "logs" / WORKER / "gc.log", pause)
    return logs(folder, silence(seconds))


def zones_apart(folder, minutes):
    write(folder / "logs" / WORKER / "taskmanager.log", logged(HEAP_ERROR, 0, "ERROR"))
    return logs(folder, logged(HEAP_ERROR, minutes * 60, "ERROR"))


def stops_in_logs(folder, count):
    """Only the last log's request comes before the silence."""
    late, early = (logged(f"Stopping worker {WORKER}(w1:8041).", seconds) for seconds in (20, 0))
    return logs(folder, *[late] * (count - 1), early + silence(10))


def retold(folder, error, accounts, before=""):
    """The last log's clock is 20 minutes ahead."""
    texts = [logged(error, 0, "ERROR")] * accounts + [f"{logged('It failed.', 1200, 'ERROR')}{before}{error}\n"]
    return [*logs(folder, *texts, under=f"logs/{WORKER}"), *signature(folder)]


def many_accounts(folder, count):
    return retold(folder, "Licence has expired", count)


def late_in_its_record(folder, place):
    return retold(folder, HEAP_ERROR, 1, "Licence has expired\n" * (place - 1))


def needing(folder, text, more=""):
    """A signature that counts only beside a needle."""
    return [*logs(folder, text), *signature(folder, more=f"  with: [needle]\n{more}")]


def needle_after(line, count):
    def arguments(folder, figure):
        return needing(folder, logged("Licence has expired") + line * count(figure) + "needle\n")

    return arguments


def across_blocks(folder, last_line, more=""):
    start = padded("", 256 * KIB - len(last_line), logged("Nothing."))
    return needing(folder, f"{start}{last_line}Licence has expired\n", more)


def neighbour_in_the_last_block(folder, length):
    return across_blocks(folder, logged("Nothing.") + "needle".ljust(length - 1, "x") + "\n", "  before: 1\n")


def head_in_the_last_block(folder, length):
    return across_blocks(folder, logged(" needle ".center(length - len(logged("")) + 1, "x")))


def job_named(folder, length):
    failed = logged(f"Job {'y'.rjust(length, 'x')} (0a44) switched from state FAILING to FAILED.")
    text = padded("", 65 * KIB) + f"{failed}java.lang.IllegalStateException: No rate.\n"
    return logs(folder, text, under=f"logs/{container_id(1)}")


def long_message(folder, length):
    return logs(folder, logged(f"IllegalConfigurationException: {'y'.rjust(length, 'x')};", 0, "ERROR"))


def long_command(folder, length):
    return logs(folder, f"launch_container.sh: line 7: {'x' * length}bad substitution\n")


def broken_command(folder, lines):
    dump = (
        f"Container [pid=41,containerID={WORKER}] is running beyond physical memory limits. Killing container.\n"
        f"Dump of the process-tree for {WORKER} :\n\t|- 42 41 41 41 (java) 1 1 9000 900 /usr/bin/java\n"
    )
    return logs(folder, dump + "-Dk=v\n" * (lines - 2) + "-Xmx777m org.apache.hadoop.mapred.YarnChild\n")


def cause(page, words, arguments, within, sign, beyond=0, lost=True):
    return Limit(f"{page}.md", words, arguments, within, sign, beyond, lost=lost)


def having(arguments, name):
    return lambda folder, figure: arguments(folder, **{name: figure})


PREEMPTED = f'"id": "{WORKER}-1", "revision": 1, "cause": "preempted"'
NAME_TO_WORDS = "From a line that names a container to YARN's words about it | 12 lines"
DATED_TRACE = "Between the kept lines of a trace in which every line is dated | 200 lines"
PID_TO_KILL = "From a pid in a log to the kernel's kill of it | 2 minutes"
ACCOUNTS = "Earlier errors that one in a log with another clock is compared with | 32"
QUOTATION = "The start of a [quotation](#quotations) | 256 bytes"
LEVEL = "A record's level | In the first 80 bytes"

LIMITS = [
    cause("causes", NAME_TO_WORDS, having(words_after_a_name, "lines"), 12, PREEMPTED),
    cause("causes", f"{NAME_TO_WORDS} and 2 seconds", having(words_after_a_name, "seconds"), 2, PREEMPTED),
    cause(
        "causes",
        "Dated lines of the stderr that YARN quotes | 80",
        quoted_stderr,
        80,
        f"{container_id(1)}-1",
        lost=False,
    ),
    cause("causes", DATED_TRACE, having(dated_trace, "lines"), 200, f"{WORKER}-1"),
    cause("causes", f"{DATED_TRACE} and 2 seconds", having(dated_trace, "seconds"), 2, f"{WORKER}-1"),
    cause("causes", LEVEL, warning_with_a_trace(lambda n: " ".rjust(n, "x")), 80, NOTHING),
    cause("causes", QUOTATION, pasted_grep, 230, NOTHING, 257),
    cause("causes", "or to a JSON line's level", error_as_data, 256, NOTHING),
    cause("causes", "A kill message with no start | 3 lines", kill_with_no_start, 3, "yarn-pmem-kill"),
    cause(
        "causes",
        "A pause in a kernel report | 30 seconds",
        paused_kernel_report,
        30,
        "killed java (pid 41, 8 KiB resident) at the container's own",
    ),
    cause("causes", PID_TO_KILL, having(kill_by_pid, "seconds"), 120, f"{WORKER}-1"),
    cause("causes", "among the last 64 containers", having(kill_by_pid, "holders"), 64, f"{WORKER}-1"),
    cause(
        "causes",
        "From a node's trouble to a container's end | 15 minutes",
        end_after_trouble,
        900,
        "heartbeat-timeout",
        lost=False,
    ),
    cause("causes", "From a long GC pause to a failure | 10 minutes", pause_before, 600, "shows a pause of"),
    cause("causes", "Offset between two logs' time zones | 1 to 14 hours", zones_apart, 840, "unnamed-1", 870, False),
    cause("causes", "time zones | 1 to", zones_apart, 60, "unnamed-1", 30, False),
    cause("causes", "Logs with a request to stop one container | 16", stops_in_logs, 16, NOTHING),
    cause("causes", ACCOUNTS, many_accounts, 32, SECOND_EPISODE, lost=False),
    cause("causes", "the first 16 matches of its record", late_in_its_record, 16, SECOND_EPISODE, lost=False),
    cause("signatures", "within 20 kept lines", needle_after("Caused by: more\n", lambda n: n - 1), 20, "Mine."),
    cause("signatures", "pass over 400 stack frames", needle_after(FRAME, int), 400, "Mine."),
    cause("signatures", "`before` gets the last 512 bytes", neighbour_in_the_last_block, 511, "Mine."),
    cause("signatures", "first line is shortened to 2 KiB", head_in_the_last_block, 2 * KIB, "Mine."),
    cause("signatures", "400 bytes of a message", long_message, 400, 'xy"'),
    cause("signatures", "4,000 of a command", long_command, 4000, "jvm-launch-error"),
    cause("signatures", "a Flink job's name of 301", job_named, 300, 'xy"'),
    cause("signatures", "to 4,000 bytes is only left unknown", job_named, 4000, "failed the job for good"),
    cause("advice", "is followed for 100 lines", broken_command, 100, str(777 * MIB)),
]


@pytest.mark.parametrize("limit", cases(LIMITS))
def test_from_both_sides(tmp_path, limit):
    try_both_sides(tmp_path, limit)


@pytest.mark.parametrize("level, incidents", [("WARN", 0), ("ERROR", 1)])
def test_a_level_after_a_long_thread_name(tmp_path, level, incidents):
    stated("causes.md", "or after a thread's name in brackets")
    head = f"2025-12-25 03:00:00.000 [{'Source: orders[1] -> Calc[2] -> ' * 300}Sink (1/4)#0] {level} Enrich - No.\n"
    output, _ = run_capped(tmp_path, *logs(tmp_path, f"{head}java.lang.NumberFormatException: x\n{FRAME}"))
    assert len(json.loads(output)["incidents"]) == incidents


@pytest.mark.parametrize(
    "head, last, sign",
    [
        (
            "Job j (0a44) switched from state FAILING to FAILED.",
            "Caused by: a.Boom: x",
            "innermost exception is a.Boom",
        ),
        (HEAP_ERROR, "\tat org.apache.flink.client.cli.CliFrontend.main(CliFrontend.java:1)", "it is Flink's client"),
    ],
    ids=["the innermost exception", "a client's frames"],
)
@pytest.mark.parametrize("frames", [1990, 2010])
def test_the_rules_read_a_record_to_its_end(tmp_path, head, last, sign, frames):
    stated("causes.md", "The rules read all the kept lines of a record")
    stated("agent.md", "Lines of one record | 2,000")
    _, output = run_capped(tmp_path, *logs(tmp_path, f"{logged(head, 0, 'ERROR')}{FRAME * frames}{last}\n"))
    assert (sign in output) == (frames < 2000)


def test_steps_count_only_so_many_slots(tmp_path):
    stated("advice.md", "count 64 of them at most")

    def advised(slots):
        folder = tmp_path / str(slots) / WORKER
        write(
            folder / "flink-conf.yaml", f"taskmanager.memory.process.size: 8g\ntaskmanager.numberOfTaskSlots: {slots}\n"
        )
        error = "java.io.IOException: Insufficient number of network buffers: required 512, but only 1 available."
        write(folder / "taskmanager.log", logged(f"org.apache.flink.runtime.taskmanager.Task {error}", 0, "ERROR"))
        (incident,) = json.loads(run_capped(tmp_path, *analyze(folder))[0])["incidents"]
        return incident["advice"][0]["set"]

    assert advised(63) != advised(64) == advised(65)
