"""What the text, the pages and the messages of errors shorten, from both sides and under caps on memory and time."""

import contextlib
import http.client
import json
import re
import socket
import subprocess

import pytest
from support.agent import Node, container_id, stamp, task_failure
from support.central import DAY, MINUTE, Central
from support.limits import GIB, caps, run_capped, stated
from support.server import serving
from support.trials import HEAP_ERROR, Limit, analyze, cases, try_both_sides, write

PROCESS = "taskmanager.memory.process.size"
MANAGED = "taskmanager.memory.managed.size"
CAUSES = ["yarn-pmem-kill", "yarn-vmem-kill", "jvm-heap-oom", "jvm-crash", "preempted", "node-lost", "disk-failure"]


def text_of(fields_of, *flags):
    """Shows a report of one incident."""

    def arguments(folder, figure):
        fields = fields_of(figure)
        gaps = fields.pop("gaps", [])
        incident = Central(folder).statement(1, 2, 0, cause="preempted", confidence="certain", **fields)
        report = {"format": 1, "incidents": [incident], "findings": [], "containers": [], "gaps": gaps}
        return ["analyze", *flags, write(folder / "report.json", json.dumps(report))]

    return arguments


def numbered(count):
    return [*(f"Item {number}." for number in range(1, count)), "The last."]


def listing(field, item_of):
    return text_of(lambda count: {field: [item_of(text) for text in numbered(count)]})


def proof(text, file="a.log"):
    return {"evidence": [{"file": file, "line": 7, "text": text}]}


def words(length):
    return proof("x " * (length // 2 - 1) + "y")


def crash_details(folder, count):
    frames = "".join(f"# C  [lib.so+0x{number}]  {text}\n" for number, text in enumerate(numbered(count)))
    head = (
        "# A fatal error has been detected by the Java Runtime Environment:\n#  SIGSEGV (0xb) at pc=0x1, pid=4, tid=5\n"
    )
    return analyze(write(folder / "hs_err_pid4.log", head + frames.replace("\n", "\n" + "#\n" * 4)))


def neighbour(side):
    def arguments(folder, distance):
        lines = [HEAP_ERROR, *numbered(distance)][::side]
        return analyze(write(folder / "job.log", "".join(f"{stamp()} ERROR {line}\n" for line in lines)))

    return arguments


def long_value(folder, length):
    conf = write(folder / "config.yaml", f"{PROCESS}: 4g\n")
    return ["check", "--conf", conf, "--", "flink", "run", f"-Dpipeline.name={'y'.rjust(length, 'x')}", "job.jar"]


def long_error(_, length):
    return ["memory", "--flink", "x" * (length - len('--flink takes a version such as 1.20.1 or 2.2, not ""'))]


def nested_report(folder, levels):
    Central(folder / "central").incident(1, 2, MINUTE, more=json.loads("[" * (levels - 3) + "]" * (levels - 3)))
    return ["fleet", folder / "central"]


def slow_heartbeat(folder, hours):
    """Its agent would beat once a month."""
    Central(folder / "central").heartbeat("worker-1", ago=hours * 60 * MINUTE)
    path = folder / "central/nodes/worker-1.json"
    write(path, json.dumps({**json.loads(path.read_text()), "interval_ms": 30 * DAY * 1000}))
    return ["fleet", "--json", folder / "central"]


def huge_container(folder, gibibytes):
    central = Central(folder / "central")
    central.heartbeat("worker-1", central.running(1, 2, "idle", GIB, gibibytes * GIB))
    return ["fleet", "--json", folder / "central"]


def shown(words, arguments, within, sign="The last.", beyond=0, page="report-format.md"):
    return Limit(page, words, arguments, within, sign, beyond, lost=True)


LIMITS = [
    shown("the text gives 2 reasons", listing("why", str), 2),
    shown("2 suggestions", listing("advice", lambda text: {"text": text}), 2),
    shown("the 1 that names options", listing("advice", lambda text: {"text": text, "set": {"k": "v"}}), 1),
    shown("1 line of proof", listing("evidence", lambda text: {"file": "a.log", "line": 7, "text": text}), 1),
    shown("6 steps of a chain", listing("chain", lambda text: {"text": text}), 7),
    shown("and 20 gaps", listing("gaps", lambda text: {"source": "a.log", "reason": text}), 21),
    shown("quotes 190 characters of a line", text_of(words), 190, "x y", 192),
    shown("1,900 with `--verbose`", text_of(words, "--verbose"), 1900, "x y", 1902),
    Limit("report-format.md", "Words over 66 characters", text_of(lambda n: proof("x" * n)), 66, "x...x"),
    Limit("report-format.md", "file names over 72", text_of(lambda n: proof("It.", "x" * (n - 2))), 72, "x...x"),
    shown("3 neighbours", neighbour(1), 3),
    shown("3 neighbours on each side", neighbour(-1), 3),
    shown("a refused request 3 details", crash_details, 3),
    shown("60 bytes of a value", long_value, 60, "xy", page="check.md"),
    shown("An error's message is cut at 767 bytes", long_error, 767, 'x"', page="command-line.md"),
    Limit("fleet.md", "and nest 32 levels", nested_report, 32, "skipped"),
    Limit("fleet.md", "interval counts as a day at most", slow_heartbeat, 71, "last_heard", 73),
    shown("A container over 64 TiB", huge_container, 64 * 1024, '"spare"', page="fleet.md"),
]


@pytest.mark.parametrize("limit", cases(LIMITS))
def test_from_both_sides(tmp_path, limit):
    try_both_sides(tmp_path, limit)


@pytest.mark.parametrize("length", [56, 57])
def test_the_name_of_a_bundles_member(tmp_path, length):
    stated("report-format.md", "56 bytes of its file's name; the manifest has all of it")
    node, name = Node(tmp_path / "node"), "x.log".rjust(length, "x")
    write(node.log_dir(container_id(2)) / name, task_failure())
    run_capped(tmp_path, "collect", "--config", "/dev/null", *node.flags, "-o", "bundle.tar.zst")
    subprocess.run(["tar", "--zstd", "-xf", "bundle.tar.zst"], cwd=tmp_path, check=True)
    assert [path.name[4:] for path in tmp_path.glob("logs/*-xx*")] == [name[:56]]
    assert name in (tmp_path / "manifest.json").read_text()


def refusal(folder, settings):
    return json.loads(run_capped(folder, "memory", "--json", *(f"-D{k}={v}" for k, v in settings.items()))[0])


@pytest.mark.parametrize("count", [12, 13])
def test_a_fix_of_many_changes(tmp_path, count):
    stated("memory-model.md", "each of up to 12 changes")
    sizes = ["framework.heap.size", "framework.off-heap.size", "task.off-heap.size", "jvm-metaspace.size"]
    sizes += [f"{part}.{end}" for part in ("network", "jvm-overhead") for end in ("min", "max", "fraction")]
    sizes += ["managed.size", "task.heap.size", "flink.size"]
    answer = refusal(tmp_path, {PROCESS: "4g", **{f"taskmanager.memory.{key}": "many" for key in sizes[:count]}})
    assert [len(advice["unset"]) for advice in answer["advice"]] == [12] * (count == 12)


def test_a_refusal_gets_few_fixes(tmp_path):
    stated("memory-model.md", "at most 3 fixes")
    parts = ("framework.heap.size", "framework.off-heap.size", "task.off-heap.size", "managed.size", "network.min")
    settings = {f"taskmanager.memory.{part}": "1g" for part in (*parts, "network.max")}
    assert len(refusal(tmp_path, {"taskmanager.memory.flink.size": "5000m", **settings})["advice"]) == 3


@pytest.mark.parametrize("heap, is_grown", [("512t", True), ("1024t", False)])
def test_a_fix_that_needs_a_huge_process(tmp_path, heap, is_grown):
    stated("memory-model.md", "none that needs a process of 1 PiB")
    answer = refusal(tmp_path, {PROCESS: "4g", "taskmanager.memory.task.heap.size": heap, MANAGED: "1g"})
    assert any(PROCESS in advice["set"] for advice in answer["advice"]) == is_grown, answer


@pytest.mark.parametrize("length", [500, 100_000])
def test_a_long_message_of_flinks(tmp_path, length):
    stated("memory-model.md", "Flink's message is cut at 767 bytes")
    message = refusal(tmp_path, {PROCESS: "4" + "x" * length})["error"]
    assert len(message) == 767 if length > 767 else "x" * length in message, len(message)


def page_of(central, route="/"):
    with serving(central.path, prefix=caps()) as url:
        connection = http.client.HTTPConnection(url.removeprefix("http://"), timeout=120)
        connection.request("GET", route)
        return connection.getresponse().read().decode()


def rows_under(page, column):
    return page.partition(f"<th>{column}</th></tr>")[2].partition("</table>")[0].count("<tr>")


@pytest.mark.parametrize("count", [20, 21])
def test_the_short_lists_of_the_front_page(tmp_path, count):
    stated("fleet.md", "20 predicted kills and the fixes of 20 jobs", "`/` lists the latest 20 incidents")
    central = Central(tmp_path / "central")
    for number in range(count):
        central.incident(1 + number, 2, MINUTE, f"job-{number}", advice=[{"text": "Mend it."}])
        central.warning(1 + number, 3, MINUTE, f"job-{number}")
    page = page_of(central)
    assert (rows_under(page, "Warning"), page.count("Mend it.")) == (20, 20)
    for listed, expected in ((page, 20), (page_of(central, "/?user=etl"), count)):
        assert len(set(re.findall(r'href="/incidents/container_\w+', listed))) == expected


@pytest.mark.parametrize("count", [6, 7])
def test_a_plot_of_many_causes(tmp_path, count):
    stated("fleet.md", 'A plot names 6 causes, or 5 and "other causes"')
    central = Central(tmp_path / "central")
    for number, cause in enumerate(CAUSES[:count]):
        central.incident(1, 2 + number, MINUTE, "orders", cause=cause)
    assert ("other causes" in page_of(central)) == (count > 6)


@pytest.mark.parametrize("idle", [31, 32])
def test_connections_of_one_client_to_the_pages(tmp_path, idle):
    stated("fleet.md", "the metrics' limits on connections")
    stated("metrics.md", "32 from one client")
    with serving(Central(tmp_path / "central").path, prefix=caps()) as url, contextlib.ExitStack() as stack:
        address, reply = ("127.0.0.1", int(url.rpartition(":")[2])), b""
        *_, last = (stack.enter_context(socket.create_connection(address, 120)) for _ in range(idle + 1))
        with contextlib.suppress(ConnectionError):
            last.sendall(b"GET / HTTP/1.0\r\nHost: localhost\r\n\r\n")
            reply = last.recv(4)
    assert (reply == b"HTTP") == (idle < 32)
