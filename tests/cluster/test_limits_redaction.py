"""How far redaction looks for a secret's name and end, from both sides and under caps on memory and time."""

import json
import subprocess

import pytest
from support.agent import Node, container_id
from support.limits import KIB, MIB, run_capped, stated
from support.trials import HEAP_ERROR, Limit, analyze, cases, try_both_sides, write

SECRET = "hunter2"


def beside_a_failure(text_of):
    return lambda folder, figure: analyze(write(folder / "job.log", f"{HEAP_ERROR}\n{text_of(figure)}\n"))


def secret(words, text_of, within, beyond=0):
    return Limit("report-format.md", words, beside_a_failure(text_of), within, SECRET, beyond)


def value(form, words):
    return secret(words, lambda length: form.replace("§", f"a, {SECRET}".rjust(length, "x")), 4080, 4100)


def password(form):
    return lambda length: form.replace("§", SECRET.rjust(length, "x"))


def flag(program, rest):
    return lambda distance: f"{program}{' x' * (distance // 2)} {rest}{SECRET}"


def name_cut_off(distance):
    """The last 7,984 bytes of a long line are kept, and start with the secret."""
    return f"{'x ' * 16 * KIB}{'password:'.ljust(distance)}{SECRET}{' x' * 3988}."


LIMITS = [
    secret("a part that is kept, or start at most 200 bytes before it", name_cut_off, 200, 208),
    secret("a name's last 255 bytes", lambda n: f"-D{'password'.ljust(n, 'x')}={SECRET}", 255),
    secret("only its first 200", lambda n: f"<name>{'password'.rjust(n, 'x')}</name><value>{SECRET}</value>", 200),
    value("| s3.session-token | § |", "A value that is known by its closing mark may have 4 KiB: in a table's row"),
    value("jdbc:sqlserver://db;password={§};encrypt=true", "`={…}`"),
    value('<entry name="password">§</entry>', '`<entry name="…">`'),
    value("Could not parse value '§' for key 's3.secret-key'.", "before `for key`"),
    secret("Oracle's", password("jdbc:oracle:thin:scott/§@db:1521:orcl"), 200),
    secret("Go's connection string 200 bytes", password("bob:§@tcp(db:3306)/x"), 200),
    secret("`-p`, `-u` and `-a` count up to 1,000 bytes", flag("beeline", "-p "), 1000, 1002),
    secret("`-p`", flag("mysql", "-p"), 1000, 1002),
    secret("`-u`", flag("curl", "-u bob:"), 1000, 1002),
    secret("`-a`", flag("redis-cli", "-a "), 1000, 1002),
    Limit(
        "report-format.md",
        "After 4 secrets in a line whose quotes never close",
        beside_a_failure(lambda n: "x pwd='\\'''' " * n + "-Xthe-end"),
        4,
        "the-end",
        lost=True,
    ),
]


@pytest.mark.parametrize("limit", cases(LIMITS))
def test_from_both_sides(tmp_path, limit):
    try_both_sides(tmp_path, limit)


def collected(folder, text):
    node = Node(folder / "node")
    write(node.log_dir(container_id(2)) / "taskmanager.log", text)
    run_capped(folder, "collect", "--config", "/dev/null", *node.flags, "-o", "collected.tar.zst", cpu_seconds=30)
    return subprocess.run(["zstd", "-dc", folder / "collected.tar.zst"], capture_output=True, check=True).stdout


def test_a_password_in_a_url_has_no_limit(tmp_path):
    stated("report-format.md", "A password in a URL may have any length")
    forms = [
        "https://aws:§@host/",
        "https://aws:a/§@host/",
        "smtp://a@b.org:§@host",
        "s3a://key:1/§@b",
        "https://§@host",
    ]
    lines = [password(form)(length) for form in forms for length in (201, 4 * KIB, 200 * KIB)]
    bundle = collected(tmp_path, "".join(f"{line}\n" for line in lines))
    assert SECRET.encode() not in bundle and bundle.count(b"REDACTED") >= len(lines)


@pytest.mark.parametrize(
    "start", ["://a:b", "s3a://a:b", "://a@b:c", "curl x ", "value x ", "<a b ", "|pwd|", "Cookie: a="]
)
def test_a_line_full_of_starts_is_searched_within_the_cap(tmp_path, start):
    assert b"the-next-line" in collected(tmp_path, f"{start * (MIB // len(start))} @ -u\nthe-next-line\n")


@pytest.mark.parametrize(
    "line", [" " * MIB + '"token":{} ' * 200_000, "x " + "\"token\":{'\\'' " * 200_000], ids=["indented", "unclosed"]
)
def test_a_line_full_of_secret_objects_is_not_searched_again_for_each(tmp_path, line):
    head = f'#!/bin/bash\nexport CONTAINER_ID="{container_id(2)}"\n'
    script = write(tmp_path / "launch_container.sh", f"{head}{line}\n")
    (gap,) = json.loads(run_capped(tmp_path, *analyze(script), cpu_seconds=5)[0])["gaps"]
    assert "no dated lines" in gap["reason"], "it was refused, and so never redacted"
