"""The commands' documented limits, each from both sides and under caps on memory and time."""

import hashlib
import http.client
import io
import json
import os
import re
import subprocess
import tarfile
from pathlib import Path

import pytest
from support import ROOT
from support.agent import Node, chatter, container_id, stamp, task_failure
from support.central import MINUTE, Central
from support.fake_servers import FakeHdfs, FakeServer
from support.limits import GIB, KIB, MIB, caps, inspect_capped, preloading, run_capped, stated
from support.server import serving
from support.trials import HEAP_ERROR, Limit, analyze, cases, padded, signature, try_both_sides, write

PROCESS_SIZE = "taskmanager.memory.process.size: 4g\n"
BUNDLE = min(ROOT.glob("samples/*.tar.zst"))


def zstd(content):
    return subprocess.run(["zstd", "-qc"], input=content, capture_output=True, check=True).stdout


def tar(files):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w", format=tarfile.USTAR_FORMAT) as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return out.getvalue()


def nested_archives(folder, depth):
    content, name = task_failure().encode(), "taskmanager.log"
    for _ in range(depth):
        content, name = tar({name: content}), "inner.tar"
    return analyze(write(folder / name, content))


def members(folder, count):
    header = tarfile.TarInfo("empty.log").tobuf(tarfile.USTAR_FORMAT)
    return analyze(write(folder / "many.tar.zst", zstd(header * 1000) * (count // 1000) + zstd(bytes(1024))))


def unpacking_to(folder, gibibytes):
    """The failure comes last. It packs to a few MiB, so its own size allows it less than 3 GiB more."""
    frame = zstd(padded("", 64 * MIB, "Nothing happens here. " * 186 + "...\n").encode())
    return analyze(write(folder / "job.log.zst", frame * 16 * gibibytes + zstd(task_failure().encode())))


def sample_bundle():
    unpacked = subprocess.run(["zstd", "-dc", BUNDLE], capture_output=True, check=True).stdout
    with tarfile.open(fileobj=io.BytesIO(unpacked)) as archive:
        return {member.name: archive.extractfile(member).read() for member in archive}


def bundle_padded(folder, mebibytes, listed=True):
    files, part = sample_bundle(), padded("", MIB).encode()
    manifest = json.loads(files["manifest.json"])
    for number in range(mebibytes):
        files[f"logs/{number}.log"] = part
        if listed:
            entry = {"path": f"logs/{number}.log", "sha256": hashlib.sha256(part).hexdigest()}
            manifest["files"].append(entry)
    files["manifest.json"] = json.dumps(manifest).encode()
    if not listed:
        files["logs/last.log"] = b"java.lang.OutOfMemoryError: Metaspace\n"
    return analyze(write(folder / "padded.tar.zst", zstd(tar(files))))


def failures_of(folder, mebibytes):
    killed = (
        "2026-12-25 03:00:00,000 WARN ContainersMonitorImpl: Container [pid=41,containerID={}] is running beyond "
        "physical memory limits. Current usage: 4.1 GB of 4 GB physical memory used; 5.9 GB of 8.4 GB virtual memory "
        f"used. Killing container. {'x' * 15 * KIB}\n"
    )
    text = "".join(killed.format(container_id(2 + number)) for number in range(mebibytes * MIB // len(killed)))
    return ["analyze", write(folder / "nodemanager.log", text)]


def launch_script(folder, size):
    head = '#!/bin/bash\n\nset -o pipefail -e\nexport CONTAINER_ID="container_1766650000000_0001_01_000002"\n'
    return analyze(write(folder / "launch_container.sh", padded(head, size)))


def report_of(folder, size):
    report = '{"format":1,"incidents":[],"findings":[],"containers":[],"gaps":[]}'
    return analyze(write(folder / "report.json", report.ljust(size)))


def unreadable_files(folder, count):
    for number in range(count):
        write(folder / f"logs/{number}.hprof", "JAVA PROFILE 1.0.2\0")
    return analyze(folder / "logs")


def lines_back_to_a_date(folder, count):
    filler = chatter(1000) + "a line with no date\n" * count
    return analyze(write(folder / "taskmanager.log", f"{filler}{HEAP_ERROR}\n"))


def backtracking(folder, length):
    log = write(folder / "job.log", f"Licence {'a' * length}!;\n")
    return analyze(*signature(folder, "Licence (a|aa)+;", "Licence aa;"), log)


def backtracking_secret(folder, length):
    log = write(
        folder / "job.log",
        task_failure(f"Java heap space\njava.lang.OutOfMemoryError: Java heap space: key {'a' * length}!;"),
    )
    return analyze("--redact", "key (a|aa)+;", log)


def signature_with(key):
    return lambda folder, count: analyze(*signature(folder, more=f"  {key}: {count}\n"), BUNDLE)


def signature_file(folder, size):
    flags = signature(folder)
    path = folder / "signatures/mine.yaml"
    write(path, padded(path.read_text(), size))
    return analyze(*flags, BUNDLE)


def check(text_of, name="config.yaml"):
    def arguments(folder, figure):
        return ["check", "--flink", "1.20", "--json", "--conf", write(folder / name, text_of(figure))]

    return arguments


def commented_keys(count):
    return "".join(f"# A comment.\n\nk{number}: x\n" for number in range(count))


def tag_directives(count):
    return "".join(f"%TAG !t{number}! x\n" for number in range(count)) + f"---\n{PROCESS_SIZE}"


def long_aliases(count):
    return f"a: &a {'x' * 16 * KIB}\nb: [{'*a,' * count}]"


def long_tags(count):
    return f"%TAG !t! {'x' * 16 * KIB}\n---\na: [{'!t!a 1,' * count}]"


def long_parent(count):
    return f"? {'x' * 16 * KIB}\n:\n" + "".join(f"  k{number}: x\n" for number in range(count))


def doubling_aliases(doublings):
    lines = (f"k{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(doublings))
    return f"{PROCESS_SIZE}k0: &a0 [x]\n{''.join(lines)}"


def command_of(folder, words):
    command = ["flink", "run", "-t", "yarn-per-job", "job.jar"]
    return [*check(lambda _: PROCESS_SIZE)(folder, 0), "--", *command, *["word"] * (words - len(command))]


def yarn_site(text_of):
    def arguments(folder, figure):
        site = write(folder / "yarn-site.xml", text_of(folder, figure))
        return ["memory", "-D", "taskmanager.memory.process.size=4g", "--yarn-site", site]

    return arguments


def including(*names):
    includes = "".join(f'<xi:include href="{name}"/>' for name in names)
    return f'<configuration xmlns:xi="http://www.w3.org/2001/XInclude">{includes}</configuration>'


def includes_side_by_side(folder, count):
    return including(*[write(folder / "part.xml", including()).name] * count)


def includes_within_includes(folder, depth):
    text = including()
    for level in range(depth):
        text = including(write(folder / f"part-{level}.xml", text).name)
    return text


def alert(settings_of):
    def arguments(folder, figure):
        settings = settings_of(figure)
        config = write(folder / "alert.yaml", settings if isinstance(settings, str) else json.dumps(settings))
        return ["alert", Central(folder / "central").path, "--once", "--state-dir", folder / "s", "--config", config]

    return arguments


def rule(within="30m", thresholds=1, count=3):
    return {"when": [{"count": count, "within": within}] * thresholds}


def bot(**settings):
    """It has nothing to send."""
    return {"channels": {"bot": {"type": "dingtalk", "url": "https://bot.invalid/", **settings}}}


def incidents_ahead(folder, minutes):
    central = Central(folder / "central")
    central.incident(1, 2, 0, "orders")
    central.incident(1, 3, 0, "orders")
    central.incident(1, 4, -minutes * MINUTE, "orders")
    return alert(lambda _: {})(folder, 0)


def shipped_report(folder, size):
    path = Central(folder / "central").incident(1, 2, MINUTE)
    write(path, zstd(subprocess.run(["zstd", "-dc", path], capture_output=True, check=True).stdout.ljust(size)))
    return ["fleet", folder / "central"]


def job_named(folder, length):
    Central(folder / "central").incident(1, 2, MINUTE, "x" * (length - 1) + "y")
    return ["fleet", "--json", folder / "central"]


def damaged_reports(folder, count):
    day = Central(folder / "central").incident(1, 2, MINUTE).parent
    for number in range(count):
        write(day / f"damaged-{number}.json.zst", "not zstd")
    return ["fleet", folder / "central"]


def heartbeat_of(folder, size):
    Central(folder / "central").heartbeat("worker-1")
    path = folder / "central/nodes/worker-1.json"
    write(path, path.read_text().ljust(size))
    return ["fleet", folder / "central"]


def collected_log(folder, size):
    node = Node(folder / "node")
    write(node.log_dir(container_id(2)) / "taskmanager.log", padded(task_failure(), size, chatter()))
    run_capped(folder, "collect", "--config", "/dev/null", *node.flags, "-o", folder / "collected.tar.zst")
    return analyze(folder / "collected.tar.zst")


def collected_logs(folder, count):
    node = Node(folder / "node")
    for number in range(count):
        write(node.log_dir(container_id(2 + number)) / "taskmanager.log", padded("", 6 * MIB, chatter()))
    bundle = folder / "collected.tar.zst"
    run_capped(folder, "collect", "--config", "/dev/null", *node.flags, "-o", bundle, memory=512 * MIB)
    unpacked = subprocess.run(["zstd", "-dc", bundle], capture_output=True, check=True).stdout
    assert 32 * MIB < len(unpacked) < 97 * MIB
    return analyze(bundle)


def collected_slowly(folder, seconds):
    node = Node(folder / "node")
    write(node.log_dir(container_id(2)) / "taskmanager.log", padded("", 20 * MIB, chatter()))
    slow = {**preloading("time_warp"), "SLOW_READ_SECONDS": str(seconds)}
    run_capped(folder, "collect", "--config", "/dev/null", *node.flags, "-o", folder / "collected.tar.zst", env=slow)
    return analyze(folder / "collected.tar.zst")


def failing_applications(folder, count):
    for number in range(count):
        write(folder / f"logs/{container_id(2, application=1 + number)}/taskmanager.log", task_failure())
    return ["analyze", folder / "logs"]


def failing_jobs(folder, count):
    central = Central(folder / "central")
    for number in range(count):
        central.incident(1 + number, 2, MINUTE, f"job-{number}")
    return ["fleet", central.path]


def silent_nodes(folder, count):
    central = Central(folder / "central")
    for number in range(count):
        central.heartbeat(f"worker-{number}", ago=600 * MINUTE)
    return ["fleet", central.path]


def secrets_quoted(folder, secrets):
    """A log quotes the last of a launch script's secrets, with no name."""
    container = folder / container_id(2)
    launch_script(container, KIB)
    with (container / "launch_container.sh").open("a") as script:
        script.writelines(f'export PASSWORD_{number}="{secret}"\n' for number, secret in enumerate(secrets))
    write(container / "taskmanager.log", task_failure(f"Java heap space near {secrets[-1]}"))
    return analyze(container)


def many_secrets(folder, count):
    return secrets_quoted(folder, [*(f"other{number:03}x" for number in range(count - 1)), "hunter2hunter2"])


def long_secret(folder, length):
    return secrets_quoted(folder, ["hunter2".ljust(length, "x")])


def excerpt(folder, logs=1, size=KIB):
    """Its trace has no signature, and no line says that a task failed."""
    trace = (
        f"{stamp()} ERROR com.example.Enrich [] - Giving up.\n"
        "java.lang.IllegalStateException: No rate for this currency\n"
        "\tat com.example.Enrich.map(Enrich.java:41)\n"
        "\tat org.apache.flink.runtime.taskmanager.Task.run(Task.java:575)\n"
    )
    for number in range(1, logs):
        write(folder / f"logs/{number}.log", chatter())
    write(folder / "logs/0.log", padded("", size - len(trace), chatter()) + trace)
    return analyze(folder / "logs")


def saved_error(folder, size):
    return analyze(
        write(folder / "kernel.log", padded("dmesg: read kernel buffer failed: Operation not permitted\n", size))
    )


def threads(_, count):
    return analyze("--threads", count, BUNDLE)


def value_before_its_name(folder, distance):
    pair = f"<property><value>hunter2</value>{' ' * distance}<name>db.password</name></property>"
    return analyze(write(folder / "job.log", f"{HEAP_ERROR} {pair}\n"))


def json_fields(folder, fields):
    lines = [{"level": "INFO", "message": "Starting."}] * 20 + [{**fields, "message": HEAP_ERROR}]
    return analyze(write(folder / "job.json", "".join(f"{json.dumps(line)}\n" for line in lines)))


def long_field(folder, length):
    return json_fields(folder, {"note": "x" * (length - 1) + "y"})


def fields_before_the_last(folder, size):
    return json_fields(folder, {**{f"k{n:02}": "x" * 59 for n in range(size // 64)}, "last": "y"})


def text_before(time):
    return lambda folder, length: analyze(
        write(folder / "job.log", f"{'x' * (length - 1)} {time} ERROR {HEAP_ERROR}\n")
    )


def html_tag(folder, length):
    tag = "<span class=".ljust(length - 1, "x") + ">"
    return analyze(
        write(folder / "job.html", f"<html><body><pre>\n{HEAP_ERROR} {tag}here</span>\n</pre></body></html>")
    )


def member_named(folder, length):
    member, content = tarfile.TarInfo("y".rjust(length, "x")), task_failure().encode()
    member.size = len(content)
    with tarfile.open(folder / "logs.tar", "w") as archive:
        archive.addfile(member, io.BytesIO(content))
    return analyze(folder / "logs.tar")


def innermost_exception(folder, length):
    exception = "java.lang.IllegalStateException: ".ljust(length - 1, "x") + "y"
    return analyze(write(folder / "job.log", task_failure().replace(HEAP_ERROR, exception)))


def variables_among_flags(folder, runs):
    flags = [word for number in range(runs) for word in (f"$OPTS_{number}", "-Dk=v")]
    command = ["flink", "run", "-t", "yarn-per-job", *flags, "-Dtaskmanager.memory.process.size=8g", "job.jar"]
    return [*check(lambda _: PROCESS_SIZE)(folder, 0), "--", *command]


def substituting(values_of):
    def text_of(_, figure):
        values = {"yarn.scheduler.maximum-allocation-mb": "${v1}", **values_of(figure)}
        settings = (f"<property><name>{k}</name><value>{v}</value></property>" for k, v in values.items())
        return f"<configuration>{''.join(settings)}</configuration>"

    return yarn_site(text_of)


def chain_of_variables(count):
    return {**{f"v{n}": f"${{v{n + 1}}}" for n in range(1, count)}, f"v{count}": 2048}


def growing_variable(size):
    return {"v1": "${v2}".rjust(size, "0"), "v2": 2048}


def alert_about(folder, name="orders", user="etl", **fields):
    central = Central(folder / "central")
    for number in range(3):
        central.incident(1, 2 + number, MINUTE, job={"name": name, "user": user}, **fields)
    return alert(lambda _: {})(folder, 0)


def secret_file(folder, size):
    return alert(lambda _: bot(**{"secret-file": str(write(folder / "secret", "s".ljust(size, "\n")))}))(folder, 0)


def wrapped_in_the_error(folder, width, pieces=3):
    """The error's name lies across the last break."""
    line = f"{stamp()} ERROR Enrich failed ".ljust(width * pieces - 15, "x") + f" {HEAP_ERROR}"
    return analyze(
        write(folder / "job.log", "".join(f"{line[at : at + width]}\n" for at in range(0, len(line), width)))
    )


def wrapped_between_words(folder, width):
    line = f"{stamp()} ERROR Enrich failed ".ljust(width - 2, "x") + " a\n"
    line += (
        "and then ".ljust(width - len(" java.lang.OutOfMemoryError: Java") - 1, "x")
        + " java.lang.OutOfMemoryError: Java\n"
    )
    return analyze(write(folder / "job.log", f"{line}heap space\n"))


def tfile_with_a_name(folder, length):
    def text(value):
        return len(value).to_bytes(2, "big") + value

    def sized(value):
        return b"\x81" + len(value).to_bytes(2, "big") + value

    log = task_failure().encode()
    record = sized(text(container_id(2).encode())) + sized(text(b"x" * length) + text(b"%d" % len(log)) + log)
    return analyze(write(folder / "worker-1_8041", bytes.fromhex("d111d36891b5d7b639df414092bae150") + record + b"\0"))


def nested_under(length):
    return f"{PROCESS_SIZE}{'p' * length}:\n  child: 1\n"


LIMITS = [
    Limit(
        "analyze.md",
        "Archives inside archives, not counting compression | 8",
        nested_archives,
        8,
        "inside 8 other archives",
    ),
    Limit(
        "analyze.md",
        "Unpacked size of one file, all levels added | 16 GiB plus 1,000",
        unpacking_to,
        16,
        "more than 16 GiB",
        20,
        long=True,
    ),
    Limit("analyze.md", "Members of one file | 1,000,000", members, 999_000, "1,000,000 members", 1_001_000, long=True),
    Limit(
        "analyze.md",
        "Lines kept about failures | 256 MiB",
        failures_of,
        128,
        "already fill 256 MiB",
        beyond=320,
        memory=4 * GIB,
        long=True,
    ),
    Limit("analyze.md", "A configuration file or launch script | 4 MiB", launch_script, 4 * MIB, "more than 4 MiB"),
    Limit(
        "analyze.md",
        "A report, or one member of a bundle | 64 MiB",
        report_of,
        64 * MIB - 1,
        "larger than the 64 MiB",
        beyond=64 * MIB + 1,
        memory=512 * MIB,
    ),
    Limit("analyze.md", "Backtracking of one pattern on one line | 200,000", backtracking, 10, "backtracked", 5000),
    Limit("analyze.md", "From a match back to its record's date | 600", lines_back_to_a_date, 590, '"time": null', 610),
    Limit("analyze.md", "Gaps listed | 200", unreadable_files, 200, "more could not be read"),
    Limit("report-format.md", "backtracks more than 100,000", backtracking_secret, 10, "REDACTED", 5000),
    Limit("analyze.md", "The last 8 MiB of each", collected_log, 8 * MIB - KIB, "8 MiB", 16 * MIB),
    Limit("analyze.md", "once they add up to 96 MiB", collected_logs, 16, "only its last", 64, memory=GIB),
    Limit("analyze.md", "searched, for up to a minute", collected_slowly, 30, "stopped after a minute", 60),
    Limit("report-format.md", "lists may unpack to 256 MiB", bundle_padded, 255, "more than 256 MiB", 256, 512 * MIB),
    Limit("report-format.md", "follows its value must come within 4 KiB", value_before_its_name, 4000, "hunter2", 4200),
    Limit("report-format.md", "explains 8 groups", failing_applications, 9, "The rest in brief"),
    Limit("report-format.md", "The first 32 are looked for", many_secrets, 32, "near hunter2"),
    Limit("report-format.md", "is 8 to 256 characters long", long_secret, 256, "near hunter2"),
    Limit("report-format.md", "letters and digits and is 8", long_secret, 8, "near hunter2", beyond=7),
    Limit("causes.md", "up to 16 logs", lambda folder, count: excerpt(folder, logs=count), 16, '"incidents": []'),
    Limit("causes.md", "up to 64 KiB each", lambda folder, n: excerpt(folder, size=n), 64 * KIB, '"incidents": []'),
    Limit("analyze.md", "in a file under 8 KiB", saved_error, 8 * KIB, "dmesg", beyond=8 * KIB - 1),
    Limit("analyze.md", "`--threads` | 64", threads, 64, "from 1 to 64"),
    Limit("signatures.md", "A file is at most 4 MiB", signature_file, 4 * MIB, "mine.yaml"),
    Limit("signatures.md", "`before` and `after` at most 200", signature_with("after"), 200, "mine.yaml"),
    Limit("signatures.md", "`waiting` 1,000", signature_with("waiting"), 1000, "mine.yaml"),
    Limit("check.md", "may have 4 MiB", check(lambda size: padded(PROCESS_SIZE, size)), 4 * MIB, "larger than 4 MiB"),
    Limit("check.md", "64 levels", check(lambda n: f"a: {'[' * (n - 1)}{']' * (n - 1)}"), 64, "64 levels"),
    Limit("check.md", "1,000 anchors", check(lambda n: "".join(f"k{i}: &a{i} x\n" for i in range(n))), 1000, "anchors"),
    Limit("check.md", "may have 10,000 lines", check(commented_keys, "flink-conf.yaml"), 10_000, "10000 settings"),
    Limit("check.md", "20,000 keys and values", check(commented_keys), 10_000, "20000 keys and values"),
    Limit("check.md", "keys and values", check(lambda n: f"a: [{'1,' * (n - 2)}]"), 20_000, "20000 keys and values"),
    Limit("check.md", "with each alias written out", check(doubling_aliases), 11, "20000 keys and values", 40),
    Limit("check.md", "100 `%TAG` directives", check(tag_directives), 100, "100 %TAG"),
    Limit("check.md", "`%TAG` directives", check(lambda n: tag_directives(n).encode("utf-16")), 100, "100 %TAG"),
    Limit("check.md", "Aliases, tags", check(long_aliases), 64, "expands by more than 1 MiB"),
    Limit("check.md", "tags and the parents", check(long_tags), 65, "expands by more than 1 MiB"),
    Limit("check.md", "parents of nested keys may add 1 MiB", check(long_parent), 64, "expands by more than 1 MiB"),
    Limit("check.md", "10,000 words", command_of, 10_000, "more than 10000 words"),
    Limit(
        "agent.md",
        "A Hadoop XML file | 16 MiB",
        yarn_site(lambda _, size: including().ljust(size)),
        16 * MIB,
        "larger than 16 MiB",
    ),
    Limit("agent.md", "64 includes", yarn_site(includes_side_by_side), 64, "too many xi:include"),
    Limit("agent.md", "8 deep", yarn_site(includes_within_includes), 8, "too many xi:include"),
    Limit("agent.md", "killwatch's own YAML files | 4 MiB", alert(lambda n: padded("", n)), 4 * MIB, "alert.yaml"),
    Limit("agent.md", "32 levels", alert(lambda n: f"a: {'[' * (n - 1)}{']' * (n - 1)}"), 32, "32 levels", 100_000),
    Limit(
        "alerting.md",
        "Rules, channels, routes | 256, 256, 1,024",
        alert(lambda n: {"rules": {f"r{i}": rule() for i in range(n)}}),
        256,
        "more than 256 rules",
    ),
    Limit(
        "alerting.md",
        "256, 1,024",
        alert(lambda n: {"channels": {f"c{i}": {"type": "stdout"} for i in range(n)}}),
        256,
        "more than 256 channels",
    ),
    Limit("alerting.md", "1,024", alert(lambda n: {"routes": [{"to": []}] * n}), 1024, "up to 1024 entries"),
    Limit("alerting.md", "A rule's period | 366 days", alert(lambda n: {"rules": {"r": rule(f"{n}d")}}), 366, "366d"),
    Limit(
        "alerting.md",
        "A rule's thresholds | 8",
        alert(lambda n: {"rules": {"r": rule(thresholds=n)}}),
        8,
        "1 to 8 thresholds",
    ),
    Limit(
        "alerting.md",
        "A threshold's count | 1,000,000",
        alert(lambda n: {"rules": {"r": rule(count=n)}}),
        1_000_000,
        "to 1000000",
    ),
    Limit(
        "alerting.md",
        "The URL in `pages` | 200 bytes",
        alert(lambda n: {"pages": "https://pages.invalid/".ljust(n, "x")}),
        200,
        "pages",
    ),
    Limit("alerting.md", "A name or keyword | 64", alert(lambda n: {"rules": {"r" * n: rule()}}), 64, "up to 64"),
    Limit("alerting.md", "keyword | 64 bytes", alert(lambda n: bot(keyword="k" * n)), 64, "at most 64 bytes"),
    Limit("alerting.md", "A URL, secret or token | 8 KiB", alert(lambda n: bot(secret="s" * n)), 8 * KIB, "8 KiB"),
    Limit("alerting.md", "A report dated in the future | 10 minutes", incidents_ahead, 30, "orders", beyond=9),
    Limit("fleet.md", "unpack to 16 MiB", shipped_report, 16 * MIB, "more than 16 MiB"),
    Limit("fleet.md", "cut at 1,024 bytes", job_named, 1024, f'{"x" * 1024}"', beyond=MIB),
    Limit("fleet.md", "names 50 skipped files", damaged_reports, 50, " more"),
    Limit("fleet.md", "5 of them with their fix", failing_jobs, 5, "--verbose shows all"),
    Limit("fleet.md", "10 rows of each other list", silent_nodes, 10, "--verbose shows all"),
    Limit("shipping.md", "8 MiB in a heartbeat", heartbeat_of, 8 * MIB, "worker-1.json"),
    Limit("analyze.md", "A JSON line's fields beside its message | 200 bytes", long_field, 201, "xy ", beyond=200),
    Limit("analyze.md", "1 KiB together", fields_before_the_last, KIB, "last=y", beyond=KIB - 64),
    Limit("analyze.md", "Text before a line's date | 96", text_before("2026-12-25 03:00:00,000"), 96, '"time": null'),
    Limit("analyze.md", "An HTML tag | 512 bytes", html_tag, 512, "<span class"),
    Limit("analyze.md", "A member's name in an archive | 1,024", member_named, 1024, 'x"'),
    Limit("report-format.md", "300 bytes of its innermost exception", innermost_exception, 300, 'x"'),
    Limit("check.md", "past such variables at up to 20 places", variables_among_flags, 21, str(8 * GIB), beyond=20),
    Limit(
        "agent.md",
        "`${variables}` in a Hadoop setting | 20",
        substituting(chain_of_variables),
        21,
        "maximum of 2",
        beyond=20,
    ),
    Limit("agent.md", "substitutions, 1 MiB", substituting(growing_variable), MIB + 1, "maximum of 2", MIB),
    Limit("alerting.md", "A name in an alert's text | 100", lambda f, n: alert_about(f, name="x" * n), 100, "x…"),
    Limit("alerting.md", "The file that holds one | 64 KiB", secret_file, 64 * KIB, "too large"),
    Limit("analyze.md", "A wrapped line | 260 columns", wrapped_in_the_error, 261, HEAP_ERROR, beyond=260),
    Limit("analyze.md", "160 if wrapped between words", wrapped_between_words, 161, HEAP_ERROR, beyond=160),
    Limit("analyze.md", "64 KiB when joined", lambda f, n: wrapped_in_the_error(f, 128, n), 512, HEAP_ERROR, 511),
    Limit("analyze.md", "A container's or log's name in a TFile | 1,024", tfile_with_a_name, 1025, HEAP_ERROR, 1024),
    Limit("check.md", "a key of less than 256 bytes", check(nested_under, "flink-conf.yaml"), 256, "p.child", 255),
    Limit("alerting.md", "50 for a user", lambda f, n: alert_about(f, user="x" * n), 50, "x…"),
]


@pytest.mark.parametrize("limit", cases(LIMITS))
def test_from_both_sides(tmp_path, limit):
    try_both_sides(tmp_path, limit)


def test_files_that_a_bundle_does_not_list_are_searched_and_not_held(tmp_path):
    stated("report-format.md", "Other files in its archive are searched as plain logs")
    report = json.loads(run_capped(tmp_path, *bundle_padded(tmp_path, 300, listed=False), memory=128 * MIB)[0])
    own = json.loads(run_capped(tmp_path, *analyze(BUNDLE))[0])
    expected = [incident["cause"] for incident in own["incidents"]] + ["jvm-metaspace-oom"]
    assert sorted(incident["cause"] for incident in report["incidents"]) == sorted(expected)


def test_long_lists_of_the_fleet_are_cut(tmp_path):
    stated("fleet.md", "The text shows 20 jobs", "A page shows 200 rows of a list")
    text, _ = run_capped(tmp_path, *failing_jobs(tmp_path, 250))
    assert len(set(re.findall(r"job-\d+", text))) == 20
    with serving(tmp_path / "central", prefix=caps()) as url:
        connection = http.client.HTTPConnection(url.removeprefix("http://"), timeout=120)
        connection.request("GET", "/")
        jobs = connection.getresponse().read().decode().partition("<th>Fix</th>")[2].partition("</table>")[0]
    assert len(set(re.findall(r"job-\d+", jobs))) == 200


def page_of(folder, arguments):
    run_capped(folder, *arguments, "--html", folder / "report.html")
    return (folder / "report.html").read_text()


def test_a_page_explains_only_its_first_groups(tmp_path):
    stated("report-format.md", "the page 100; the rest get their verdict alone")
    cards = page_of(tmp_path, failing_applications(tmp_path, 250)).split("<article")[1:]
    assert ["<h2>" in card for card in cards] == [True] * 100 + [False] * 150
    assert all("jvm-heap-oom" in card for card in cards)


def test_a_page_lists_only_the_first_incidents_of_a_group(tmp_path):
    stated("report-format.md", "The page lists 1,000 incidents of a group")
    for number in range(1200):
        write(tmp_path / f"logs/{container_id(2 + number)}/taskmanager.log", task_failure())
    page = page_of(tmp_path, ["analyze", tmp_path / "logs"])
    assert page.partition("<summary>The first")[2].partition("</table>")[0].count("<tr>") == 1000


@pytest.mark.parametrize("distance, limit", [(256 * MIB, 4 * GIB), (256 * MIB + 1, None)])
def test_inspect_searches_the_end_of_a_huge_log(node, distance, limit):
    stated("resident-memory.md", "`Start request` line in the last 256 MiB")
    node.launch(container_id(2), ["sleep", "600"])
    with node.nm_log.open("w") as log:
        log.seek(1024 * GIB)
        log.write(f"Start request for {container_id(2)} by user etl with resource <memory:4096, vCores:1>\n")
        log.truncate(1024 * GIB + distance)
    assert [entry["limit"] for entry in inspect_capped(node, memory=64 * MIB)["containers"]] == [limit]


@pytest.mark.parametrize("count", [100_000, 100_001, 1_000_000])
def test_a_process_with_many_mappings(node, count):
    stated("resident-memory.md", "100,000 mappings")
    node.launch(container_id(2), ["sleep", "600"])
    lines = (f"{n << 16:x}-{(n << 16) + 4096:x} rw-p 00000000 00:00 0\nRss: 4 kB\n" for n in range(1, count + 1))
    smaps = write(node.directory / "smaps", "".join(lines))
    report = inspect_capped(node, memory=64 * MIB, env={**preloading("fake_proc"), "FAKE_SMAPS": str(smaps)})
    smaps.unlink()
    assert ("over 100,000 mappings" in str(report["gaps"])) == (count > 100_000)
    assert (str(count * 4 * KIB) in str(report["containers"])) == (count <= 100_000)


def test_a_line_has_no_limit(tmp_path):
    stated("analyze.md", "A line | None", "16 KiB around its matches")
    log = write(tmp_path / "job.log", f"{'x' * 150 * MIB} {HEAP_ERROR} {'x' * 150 * MIB}")
    (incident,) = json.loads(run_capped(tmp_path, *analyze(log), memory=128 * MIB)[0])["incidents"]
    log.unlink()
    assert HEAP_ERROR in incident["evidence"][0]["text"] and len(incident["evidence"][0]["text"]) <= 16 * KIB


@pytest.mark.parametrize("size", [500 * KIB, 20 * MIB])
def test_a_long_json_line_is_searched_as_text(tmp_path, size):
    stated("analyze.md", "A JSON line | 512 KiB")
    lines = [{"level": "INFO", "message": "Starting."}] * 20 + [{"message": f"{HEAP_ERROR}\n\tat {'x' * size}"}]
    log = write(tmp_path / "job.json", "".join(f"{json.dumps(line)}\n" for line in lines))
    (incident,) = json.loads(run_capped(tmp_path, *analyze(log))[0])["incidents"]
    assert incident["cause"] == "jvm-heap-oom"
    assert ('"message"' in incident["evidence"][0]["text"]) == (size > 512 * KIB)


def test_a_line_full_of_matches(tmp_path):
    stated("signatures.md", "at most 33 times in a line")
    log = write(tmp_path / "job.log", "Licence has expired " * 1_000_000)
    assert len(json.loads(run_capped(tmp_path, *analyze(*signature(tmp_path), log))[0])["incidents"]) == 1


@pytest.mark.parametrize("line, kind", [("line-{}", "ignored-option"), ("taskmanager.memory.k{}: 1", "unknown-option")])
def test_a_configuration_full_of_faults(tmp_path, line, kind):
    stated("check.md", "100 faulty lines and 100 faulty keys", "5,000 unknown keys")
    faults = check(lambda n: PROCESS_SIZE + "\n".join(map(line.format, range(n))), "flink-conf.yaml")
    findings = json.loads(run_capped(tmp_path, *faults(tmp_path, 9999))[0])["findings"]
    assert sum(finding["kind"] == kind for finding in findings) == 100


@pytest.mark.parametrize(
    "words, name, size, sign",
    [
        ("A file at a URL, which is held in memory | 256 MiB", "job.log", 255 * MIB, None),
        ("A file at a URL, which is held in memory | 256 MiB", "job.log", 257 * MIB, "too large to fetch"),
        ("Folders below a URL | 16", "a/" * 16 + "job.log", KIB, None),
        ("Folders below a URL | 16", "a/" * 17 + "job.log", KIB, "lies too deep"),
    ],
    ids=["large", "too large", "deep", "too deep"],
)
def test_what_lies_at_a_url(tmp_path, words, name, size, sign):
    stated("analyze.md", words)
    with FakeHdfs() as server:
        server.files[f"/logs/{name}"] = padded(task_failure(), size).encode()
        _, output = run_capped(tmp_path, *analyze(f"webhdfs://{server.address}/logs?user=etl"), memory=GIB)
    assert (sign or "jvm-heap-oom") in output


@pytest.mark.parametrize("size", [MIB, MIB + 1])
def test_a_credentials_file(tmp_path, size):
    stated("shipping.md", "1 MiB in a credentials file")
    keys = write(tmp_path / "keys", padded("[default]\naws_access_key_id = A\naws_secret_access_key = b\n", size))
    with FakeHdfs() as server:
        server.answer = lambda _: (200, b"<ListBucketResult></ListBucketResult>")
        run_capped(tmp_path, "fleet", f"s3://ops/kw?endpoint={server.url}", "--credentials-file", keys)
    assert bool(server.requests) == (size == MIB)


def test_the_doctor_samples_a_crowded_node_and_a_huge_log(node):
    stated("doctor.md", "16 files in each of 200 containers", "last 256 MiB")
    for number in range(400):
        for part in range(32):
            (node.log_dir(container_id(2 + number)) / f"{part}.log").touch()
    with node.nm_log.open("w") as log:
        log.truncate(1024 * GIB)
    flags = "--config", "/dev/null", "--state-dir", node.directory / "state", *node.flags
    assert json.loads(run_capped(node.directory, "doctor", "--json", *flags)[0])["checks"]


@pytest.mark.parametrize("distance", [256 * MIB, 256 * MIB + 1])
def test_the_doctor_searches_the_end_of_a_huge_log(node, distance):
    stated("doctor.md", "searches the last 256 MiB")
    (node.directory / "yarn-site.xml").write_text("<configuration/>")
    command = ["java", "-c", "echo; read line", "org.apache.hadoop.yarn.server.nodemanager.NodeManager"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    nodemanager = subprocess.Popen(command, executable="/bin/sh", env={"CLASSPATH": str(node.directory)}, **pipes)
    node.processes.append(nodemanager)
    nodemanager.stdout.readline()
    with node.nm_log.open("w") as log:
        log.seek(1024 * GIB)
        log.write("Nodemanager resources is set to: <memory:67108864, vCores:8>\n")
        log.truncate(1024 * GIB + distance)
    flags = "--config", "/dev/null", "--state-dir", "state", "--nm-url", "none", "--rm-urls", "none", *node.flags
    _, output = run_capped(node.directory, "doctor", "--json", "--nm-pid", nodemanager.pid, *flags)
    assert bool(re.search("64 TiB|65,?536 GiB|67,?108,?864", output)) == (distance == 256 * MIB), output


def test_the_doctor_opens_only_a_sample_of_the_logs(node):
    stated("doctor.md", "16 files in each of 200 containers")
    for number in range(210):
        for part in range(20):
            (node.log_dir(container_id(2 + number)) / f"{part}.log").touch(mode=0)
    powerless = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
    flags = "--config", "/dev/null", "--state-dir", node.directory / "state", *node.flags
    output, _ = run_capped(node.directory, "doctor", "--json", *flags, prefix=powerless)
    assert f".log and {16 * 200 - 1} more" in output


@pytest.mark.parametrize("size", [KIB, KIB + 1])
def test_the_file_with_the_pages_login(tmp_path, size):
    stated("fleet.md", "`--auth-file` may have 1,024 bytes")
    login = write(tmp_path / "login", "ops:".ljust(size, "x"))
    if size > KIB:
        assert "too large" in run_capped(tmp_path, "serve", Central(tmp_path / "central").path, "--auth-file", login)[1]
        return
    with serving(Central(tmp_path / "central").path, "--auth-file", login, prefix=caps()) as url:
        connection = http.client.HTTPConnection(url.removeprefix("http://"), timeout=120)
        connection.request("GET", "/")
        assert connection.getresponse().status == 401


def test_an_incident_with_many_signs(tmp_path):
    stated("report-format.md", "quotes 8 lines of proof", "Its chain has 10 steps beside the cause")
    entry = "- pattern: 'Sign {0};'\n  meaning: Sign {0}.\n  cause: application-error\n  examples: ['Sign {0};']\n"
    signatures = write(tmp_path / "signatures/mine.yaml", "".join(map(entry.format, range(30)))).parent
    signs = "".join(f"{stamp()} ERROR Enrich [] - Sign {number};\n" for number in range(30))
    log = write(tmp_path / container_id(2) / "taskmanager.log", task_failure() + signs)
    (incident,) = json.loads(run_capped(tmp_path, *analyze("--signatures", signatures, log))[0])["incidents"]
    assert (len(incident["evidence"]), len(incident["chain"])) == (8, 11)


def quoted_error(folder, text):
    report = json.loads(run_capped(folder, *analyze(write(folder / "job.log", text)))[0])
    return report["incidents"][0]["evidence"][0]["text"] if report["incidents"] else None


PLAIN = "Nothing happens here\n"


@pytest.mark.parametrize("size, is_stripped", [(17 * KIB, True), (4 * KIB, False)])
def test_a_prefix_is_learnt_at_the_start_of_a_file(tmp_path, size, is_stripped):
    """Most lines of the window must have it, whatever follows."""
    stated("analyze.md", "Prefixes and wrapping are recognised in the first 16 and")
    prefix = "[2026-12-25T03:02:20.000+0000] {subprocess.py:93} INFO - "
    failure = "".join(prefix + line for line in task_failure().splitlines(keepends=True))
    text = padded(padded(failure, size, prefix + chatter()), MIB, PLAIN)
    assert (quoted_error(tmp_path, text) == HEAP_ERROR) == is_stripped


@pytest.mark.parametrize("offset, is_joined", [(127 * KIB, True), (129 * KIB, False)])
def test_wrapping_is_learnt_at_the_start_of_a_file(tmp_path, offset, is_joined):
    stated("analyze.md", "and 128 KiB of a file")
    line = f"{stamp()} ERROR Enrich failed ".ljust(65, "x") + f" {HEAP_ERROR} ".ljust(120, "x")
    wrapped = "".join(f"{line[at : at + 80]}\n" for at in range(0, len(line), 80))
    assert (quoted_error(tmp_path, padded("", offset, PLAIN) + wrapped) == line) == is_joined


@pytest.mark.parametrize("offset, is_decoded", [(127, True), (129, False), (256, True), (258, False), (512, True)])
@pytest.mark.parametrize(
    "line, mark", [(json.dumps({"message": HEAP_ERROR}), '"message"'), (f"{HEAP_ERROR} in &lt;init&gt;", "&lt;")]
)
def test_encoded_lines_are_looked_for_in_samples(tmp_path, line, mark, offset, is_decoded):
    stated("analyze.md", "JSON and HTML are looked for there and at the start of each later 256 KiB")
    text = padded(padded("", offset * KIB, PLAIN) + f"{line}\n", MIB, PLAIN)
    assert (mark not in quoted_error(tmp_path, text)) == is_decoded


@pytest.mark.parametrize("extra", [0, 1])
def test_a_stores_reply(tmp_path, extra):
    stated("shipping.md", "16 MiB in a store's reply")
    keys = write(tmp_path / "keys", "[default]\naws_access_key_id = A\naws_secret_access_key = b\n")
    with FakeServer(lambda _: (200, b"<ListBucketResult></ListBucketResult>".ljust(16 * MIB + extra))) as server:
        _, output = run_capped(tmp_path, "fleet", f"s3://ops/kw?endpoint={server.url}", "--credentials-file", keys)
    assert server.requests and ("larger than 16 MiB" in output) == bool(extra)


@pytest.mark.parametrize("extra", [0, 1])
def test_a_webhdfs_listing(tmp_path, extra):
    stated("shipping.md", "256 MiB in a WebHDFS listing: one page")

    class Padding(FakeHdfs):
        def answer(self, request):
            status, body, *headers = super().answer(request)
            if request.query["op"] == "LISTSTATUS" and status == 200:
                body = json.dumps(body).encode().ljust(256 * MIB + extra)
            return status, body, *headers

    with Padding() as server:
        server.files["/logs/job.log"] = task_failure().encode()
        _, output = run_capped(tmp_path, *analyze(f"webhdfs://{server.address}/logs?user=etl"), memory=GIB)
    assert ("larger than 256 MiB" if extra else "jvm-heap-oom") in output


def test_every_row_of_a_table_of_limits_has_a_trial():
    trials = "".join(path.read_text() for path in Path(__file__).parent.glob("test_limits*.py"))
    for page in (ROOT / "docs").glob("*.md"):
        section = page.read_text().partition("\n## Limits\n")[2].partition("\n## ")[0]
        for subject in re.findall(r"^\| (.*?) \|.*\n(?!\|-)", section + "\n", re.M):
            assert subject.split(";")[0].split(",")[0] in trials, f"{page.name}: {subject}"
