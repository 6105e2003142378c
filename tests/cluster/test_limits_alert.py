"""The limits of `killwatch alert` on its messages, its waits and its state, under caps on memory and time."""

import json
import time

import pytest
from support.alerting import Receiver, WeCom
from support.central import DAY, HOUR, MINUTE, Central, rfc3339
from support.limits import GIB, MIB, run_capped, stated
from support.trials import Limit, cases, try_both_sides, write

FNV_PRIME, FNV_MODULUS = 0x100000001B3, 1 << 64


def once(folder, settings):
    config = write(folder / "alert.yaml", json.dumps(settings))
    return ["alert", Central(folder / "central").path, "--once", "--state-dir", folder, "--config", config]


def send(folder, receiver, **settings):
    return run_capped(folder, *once(folder, {"channels": {"it": receiver.settings()}, **settings}))[1]


def failing_job(folder, ago=MINUTE, name="orders", **fields):
    central = Central(folder / "central")
    return [central.incident(1, 2 + number, ago, name, **fields) for number in range(3)]


def silent_nodes(folder, count):
    central = Central(folder / "central")
    for number in range(count):
        central.heartbeat(f"worker-{number}", ago=10 * HOUR)


def rewrite_state(path, change=lambda text: text, size=0):
    """Zero bytes pad it to `size`. JSON ends at the first, and they make the checksum quick to compute."""
    body = change(path.read_text().rpartition("\nchecksum ")[0]).encode()
    body += b"" if size else b"\n"
    zeros, checksum = max(size - len(body) - len("checksum \n") - 16, 0), 0xCBF29CE484222325
    for byte in body:
        checksum = (checksum ^ byte) * FNV_PRIME % FNV_MODULUS
    with path.open("wb") as file:
        file.write(body)
        file.seek(len(body) + zeros)
        file.write(b"checksum %016x\n" % (checksum * pow(FNV_PRIME, zeros, FNV_MODULUS) % FNV_MODULUS))


def rewrite_book(folder, change):
    def changed(text):
        head, book = text.splitlines()
        change(book := json.loads(book))
        return f"{head}\n{json.dumps(book)}"

    rewrite_state(folder / "alert/alerts", changed)


def logged_alerts(folder, count):
    silent_nodes(folder, count)
    return once(folder, {})


def burst_since_the_last_poll(folder, hours):
    run_capped(folder, *once(folder, {}))
    rewrite_book(folder, lambda book: book.update(reviewed=rfc3339(time.time() - 3 * DAY)))
    failing_job(folder, hours * HOUR)
    return once(folder, {})


def long_link(folder, length):
    pages = "https://pages.invalid/".ljust(200, "p")
    central = Central(folder / "central")
    for number in range(3):
        central.incident(1, 2 + number, MINUTE, "orders", id=str(number).rjust(length - len("/incidents/") - 200, "i"))
    return once(folder, {"pages": pages})


LIMITS = [
    Limit("alerting.md", "`interval` | 100 ms", lambda f, n: once(f, {"interval": f"{n}ms"}), 100, "interval", 99),
    Limit("alerting.md", "ms to 1 hour", lambda f, n: once(f, {"interval": f"{n}s"}), 3600, "interval"),
    Limit("alerting.md", "A link in a chat message | 330 bytes", long_link, 330, "Report: "),
    Limit("alerting.md", "Alerts that one poll logs | 50", logged_alerts, 50, "1 more alerts"),
    Limit(
        "alerting.md", "Looking back to the last poll | 1 day", burst_since_the_last_poll, 23, "FIRING", 25, lost=True
    ),
]


@pytest.mark.parametrize("limit", cases(LIMITS))
def test_from_both_sides(tmp_path, limit):
    try_both_sides(tmp_path, limit)


@pytest.mark.parametrize("extra", [-2, 1])
@pytest.mark.parametrize(
    "label, field, words, size",
    [
        ("", "summary", "380 bytes of summary", 380),
        ("Application: ", "application", "60 of application", 60),
        ("What happened: ", "detail", "260 of detail", 260),
        ("Fix: ", "fix", "380 of fix", 380),
        ("Change: ", "change", "340 of change", 340),
        ("Report: ", "report", "330 of the report's path", 330),
    ],
)
def test_the_parts_of_a_chat_message(tmp_path, label, field, words, size, extra):
    """While the directory cannot be read, what was not yet sent goes out as the state has it."""
    stated("alerting.md", "Parts of a chat message, for each 2,048 bytes that the channel takes", words)
    failing_job(tmp_path)

    def lengthen(book):
        (alert,) = book["alerts"]
        alert["content"][field] = "x" * (size + extra)
        alert["deliveries"], book["pauses"] = [], []

    with WeCom() as bot:
        send(tmp_path, bot)
        rewrite_book(tmp_path, lengthen)
        (tmp_path / "central/reports").rename(tmp_path / "reports")
        (tmp_path / "central/reports").symlink_to("reports")
        send(tmp_path, bot)
    (part,) = (line.removeprefix(label) for line in bot.taken[-1].splitlines() if line.startswith(f"{label}xx"))
    assert size - 3 <= len(part.encode()) <= size and part.endswith("…") == (extra > 0)


@pytest.mark.parametrize("rules", [6, 7])
def test_a_folded_message_of_many_rules(tmp_path, rules):
    stated("alerting.md", "A folded message | 240 bytes for each alert; counts for 6 rules")
    failing_job(tmp_path, name="@" * (10 if rules == 6 else 100))
    with WeCom() as bot:
        send(tmp_path, bot, rules={f"r{n}": {"when": {"count": 3, "within": "1h"}} for n in range(rules - 1)})
    counts, line = bot.taken[0].splitlines()[:2]
    assert ("1 of other rules" in counts) == line.endswith("…") == (rules > 6)
    assert (235 if rules > 6 else 0) < len(line.removeprefix("FIRING: ").encode()) <= 240


@pytest.mark.parametrize("seconds, tries", [(2, 2), pytest.param(10, 2, marks=pytest.mark.long), (20, 1)])
def test_a_single_run_waits_only_briefly(tmp_path, seconds, tries):
    stated("alerting.md", "`--once` waiting for a channel's turn | 10 s")
    silent_nodes(tmp_path, 1)
    with Receiver() as hook:
        hook.replies = [(429, b"", {"Retry-After": seconds})]
        output = send(tmp_path, hook)
    assert len(hook.requests) == tries and ("the next run sends them" in output) == (tries == 1)


@pytest.mark.parametrize("age, is_told", [(DAY - 10 * MINUTE, True), (DAY + MINUTE, False)])
def test_an_end_that_was_not_taken(tmp_path, age, is_told):
    stated("alerting.md", "An alert's resolution that a channel has not accepted | 1 day")
    silent_nodes(tmp_path, 1)

    def age_the_end(book):
        book["alerts"][0]["resolved"], book["pauses"] = rfc3339(time.time() - age), []

    with Receiver() as hook:
        send(tmp_path, hook)
        Central(tmp_path / "central").heartbeat("worker-0")
        hook.replies = [(503, b"", {"Retry-After": HOUR})]
        send(tmp_path, hook)
        rewrite_book(tmp_path, age_the_end)
        send(tmp_path, hook)
    assert [alert["status"] for alert in hook.alerts()] == ["firing"] + ["resolved"] * is_told


@pytest.mark.parametrize("extra", [0, 1])
@pytest.mark.parametrize("name, sign", [("alerts", "remove it"), ("reading", "skipped")])
def test_a_huge_state_file(tmp_path, name, sign, extra):
    """The reports are damaged once they have been read, which shows whether they are fetched again."""
    stated("alerting.md", "The state file `alerts` | 256 MiB", "The state file `reading` | 256 MiB")
    reports = failing_job(tmp_path)
    assert "FIRING" in run_capped(tmp_path, *once(tmp_path, {}))[0]
    rewrite_state(tmp_path / "alert" / name, size=256 * MIB + extra)
    for report in reports:
        write(report, "damaged")
    _, output = run_capped(tmp_path, *once(tmp_path, {}), memory=2 * GIB)
    assert sign in output if extra else not output
