"""How much of a file `analyze` looks at to tell its form, and what it keeps, under caps on memory and time."""

import json
from pathlib import Path

import pytest
from support.agent import chatter, container_id, stamp, task_failure
from support.limits import KIB, MIB, run_capped, stated
from support.trials import HEAP_ERROR, Limit, analyze, cases, padded, signature, try_both_sides, write

WORKER = container_id(2)
PLAIN = "Nothing happens here\n"
DECODED = f'"text": "{HEAP_ERROR}"'
JSON_ERROR = json.dumps({"message": HEAP_ERROR}) + "\n"


def log(text_of, name="job.log"):
    return lambda folder, figure: analyze(write(folder / name, text_of(figure)))


def nested(levels):
    return "[" * levels + "]" * levels


def matches_in_a_long_line(folder, count):
    """Only the last shows a failure."""
    entry = "- pattern: 'Sign {0:02};'\n  meaning: Sign.\n  examples: ['Sign {0:02};']\n"
    entries = "".join(map(entry.format, range(count))) + "  cause: application-error\n"
    line = "".join(f"{'x ' * 8 * KIB}Sign {number:02};" for number in range(count)) + " x" * 8 * KIB
    return analyze("--signatures", write(folder / "mine.yaml", entries), write(folder / "job.log", f"{line}\n"))


def prefixed(length):
    return "".join(f"{'p' * (length - 1)} {line}" for line in (chatter(5) + task_failure()).splitlines(keepends=True))


def grepped(length):
    return f"{f'/{WORKER}/taskmanager.log'.rjust(length, 'p')}:{HEAP_ERROR}\n"


def wrapped(width):
    return f"{'java.lang.OutOfMemoryEr'.rjust(width, '.')}\nror: Java heap space\n"


def among_repeats(folder, before, needle, after):
    """A signature that counts only in the record with the needle."""
    text = "".join(f"{stamp()} ERROR Licence has expired {words}\n{chatter(2)}" for words in (*before, needle, *after))
    flags = signature(folder, more="  with: [needle]\n")
    return analyze(*flags, write(folder / "job.log", padded(text, len(text) + 65 * KIB, chatter())))


def words_that_differ(folder, offset):
    filler = " " * (offset - len(f"{stamp()} ERROR Licence has expired ") - 1)
    return among_repeats(folder, [f"{filler}thread"] * 20, f"{filler}needle", [f"{filler}thread"] * 20)


def distinct_records(folder, size):
    """Other logs, which hold less each, bring the whole to its first analysis."""
    words = [f"{n:04}".translate(str.maketrans("0123456789", "abcdefghij")) + " x" * 2 * KIB for n in range(100)]
    for number in range(20):
        text = "".join(f"{stamp()} ERROR Licence has expired {line}\n" for line in words)
        write(folder / f"more/{number}.log", text)
    many = [f"{'y' * (n // 100)}{words[n % 100]}" for n in range(size // (4 * KIB + 200))]
    return [*among_repeats(folder, many[:20], "needle", many[20:]), folder / "more"]


def configuration_after_comments(size):
    """Only a configuration file is too large at this size."""
    return padded(padded("", size - len("taskmanager:")) + "taskmanager:\n", 5 * MIB)


def report_with(between):
    gap = '{"source":"s","reason":"Mine."}'
    return f'{{"format":1,{between}"incidents":[],"findings":[],"containers":[],"gaps":[{gap}]}}'


def headed_log(offset):
    return padded("", offset - len("LogType:"), PLAIN) + "LogType:stdout\nLogLength:99999\nLogContents:\n" + PLAIN


def json_at_the_start_of_a_block(offset):
    start = padded("", 256 * KIB, PLAIN)
    return padded(start + padded("", offset, PLAIN) + JSON_ERROR, MIB, PLAIN)


def json_in_a_containers_log(offset):
    return padded("", offset, PLAIN) + JSON_ERROR


def form(words, arguments, within, sign, beyond=0, lost=True):
    return Limit("analyze.md", words, arguments, within, sign, beyond, lost=lost)


LIMITS = [
    form("for the first 8 of them", matches_in_a_long_line, 8, "application-error"),
    form("512 KiB, 32 levels", log(lambda n: f'{JSON_ERROR[:-2]}, "k": {nested(n - 1)}}}\n'), 32, DECODED),
    form("A date's year | 1970", log(lambda n: f"{n}-12-25 03:00:00,000 {HEAP_ERROR}\n"), 1970, '"time": "19', 1969),
    form("1970 to 2199", log(lambda n: f"{n}-12-25 03:00:00,000 {HEAP_ERROR}\n"), 2199, '"time": "2'),
    form("A prefix on every line | Under 200 bytes", log(prefixed), 199, DECODED),
    form("1,024 for the path that `grep` prints", log(grepped), 1023, DECODED),
    form("at least 40", log(wrapped), 40, "jvm-heap-oom", 39),
    form("Text compared to tell records that are alike | 512 bytes", words_that_differ, 512, "Mine."),
    form(
        "Lines kept of one log when [large input](#large-input) is first analysed | 512 KiB",
        distinct_records,
        490 * KIB,
        "Mine.",
        530 * KIB,
    ),
    form("later 256 KiB, for 512 bytes", log(json_at_the_start_of_a_block), 512, DECODED),
    form("the first look is 2 KiB", log(json_in_a_containers_log, f"{WORKER}/taskmanager.log"), 2 * KIB, DECODED),
    form(
        "A configuration file, past its comments | 16 KiB",
        log(configuration_after_comments),
        16 * KIB,
        "more than 4 MiB",
    ),
    form("CR line ends; a", log(lambda n: f"{'x' * (n - 2)}\r{HEAP_ERROR}\r"), 4 * KIB, DECODED),
    form("with no container's above it | 4 KiB", log(headed_log), 4 * KIB, "and only"),
    form(
        "The titles of `tail` or `head` | 3 lines",
        log(
            lambda n: f"{PLAIN * (n - 1)}==> {WORKER}/a.log <==\n{HEAP_ERROR}\n{PLAIN}==> {container_id(3)}/a.log <==\n"
        ),
        3,
        f"{WORKER}-1",
    ),
    form(
        'A report, which must start with `"format"` | 128 bytes',
        log(lambda n: report_with(" " * (n - 22))),
        128,
        "Mine.",
    ),
    form(
        "A date; without one, a log that shows no failure gets a gap | 200 lines",
        log(lambda n: PLAIN * (n - 1) + chatter()),
        200,
        '"gaps": []',
    ),
    Limit(
        "report-format.md",
        "JSON may nest 32 levels",
        log(lambda n: f'{report_with("")[:-1]},"k":{nested(n - 1)}}}'),
        32,
        "nesting too deep",
    ),
]


@pytest.mark.parametrize("limit", cases(LIMITS))
def test_from_both_sides(tmp_path, limit):
    try_both_sides(tmp_path, limit)


@pytest.mark.parametrize("size", [MIB, MIB + 1])
def test_a_time_zones_file(tmp_path, size):
    stated("analyze.md", "A time zone's file | 1 MiB")
    write(tmp_path / "zones/Mine", Path("/usr/share/zoneinfo/UTC").read_bytes().ljust(size, b"\n"))
    arguments = analyze("--time-zone", "Mine", write(tmp_path / "job.log", task_failure()))
    _, output = run_capped(tmp_path, *arguments, env={"TZDIR": str(tmp_path / "zones")})
    assert ("jvm-heap-oom" if size == MIB else "knows no zone") in output


def test_a_long_match_across_two_pieces_of_a_line(tmp_path):
    stated("analyze.md", "It is searched in pieces", "A match must be under 16 KiB")
    line = f"{'x ' * (MIB - KIB)}Licence for {'y' * 3000} has expired {'x ' * MIB}\n"
    flags = signature(tmp_path, r"Licence for \w+ has expired", "Licence for y has expired")
    assert "Mine." in run_capped(tmp_path, *analyze(*flags, write(tmp_path / "job.log", line)))[1]
