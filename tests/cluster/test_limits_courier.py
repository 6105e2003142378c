"""The limits of the spool, the courier's channel and the stores' replies, under caps."""

import contextlib
import json
import os
import socket
import threading
import time

import pytest
from support import free_port, wait_for
from support.agent import application_of, container_id, paused
from support.central import DAY, HOUR, Central
from support.fake_servers import FakeHdfs, FakeServer
from support.limits import KIB, MIB, caps, run_capped, stated
from support.shipping import S3_KEYS, Driver, Refused, central_names, scrape


def capped_driver(folder, *arguments, **options):
    return Driver(folder, *arguments, prefix=caps(128 * MIB), **options)


def answered(driver, container):
    return any(container in event for event in driver.events)


@pytest.mark.parametrize("others, gets_bundle", [(507, False), (508, True)])
def test_a_crash_loop_among_many_other_failures(tmp_path, others, gets_bundle):
    stated("shipping.md", "only 5 bundles an hour", "512 recent bundles counted towards the limit of 5 an hour")
    central = tmp_path / "central"
    with capped_driver(tmp_path, central) as driver:
        driver.start()
        for number in range(5):
            driver.spool(f"loop-{number}", group="loop")
        for number in range(others):
            driver.spool(f"other-{number}")
        driver.spool("last", group="loop")
        driver.drain()
    assert [(central / name).exists() for name in central_names("last")] == [True, gets_bundle]


@pytest.mark.parametrize("backlog, is_put_off", [(MIB - KIB, False), (2 * MIB, True)])
def test_questions_for_a_courier_that_takes_none(tmp_path, backlog, is_put_off):
    stated("shipping.md", "1 MiB of questions that the courier has not taken")
    filler, last, marker = (container_id(number) for number in (2, 3, 4))

    def nodemanager(_):
        return 200, {"container": {"totalMemoryNeededMB": 4096}}

    def is_answered_after_a_status():
        driver.status(containers=[{"container": last}])
        return answered(driver, last)

    def is_marker_answered():
        driver.order("ask", marker)
        return answered(driver, marker)

    with FakeServer(nodemanager) as server, capped_driver(tmp_path, None, "--nm-url", server.url) as driver:
        driver.start().status()
        with paused(driver.courier()):
            for _ in range(backlog // (len(filler) + 2)):
                driver.order("ask", filler)
            driver.order("ask", last)
        wait_for(is_marker_answered, "the courier to catch up")
        assert answered(driver, last) != is_put_off
        wait_for(is_answered_after_a_status, "the question to be put")


@pytest.mark.parametrize("count, is_whole", [(320, True), (700, False)])
def test_answers_for_a_watcher_that_takes_none(tmp_path, count, is_whole):
    stated("shipping.md", "or of answers that the watcher has not")
    *containers, last, marker = (container_id(2, application=1 + number) for number in range(count + 2))
    may_answer = threading.Event()

    def resourcemanager(_):
        may_answer.wait(60)
        return 200, {"app": dict.fromkeys(("user", "queue", "name"), "x" * KIB)}

    def is_marker_answered():
        driver.order("ask", marker)
        return answered(driver, application_of(marker))

    with FakeServer(resourcemanager) as server, capped_driver(tmp_path, None, "--rm-urls", server.url) as driver:
        driver.start()
        for container in (*containers, last):
            driver.order("ask", container)
        with paused(driver.process.pid):
            may_answer.set()
            wait_for(lambda: any(application_of(last) in r.name for r in server.requests), "the last question")
        wait_for(is_marker_answered, "the watcher to catch up")
    assert all(answered(driver, application_of(container)) for container in containers) == is_whole


@pytest.mark.parametrize("hours, is_silent", [(71, False), (73, True)])
def test_a_long_heartbeat_interval(tmp_path, hours, is_silent):
    stated("shipping.md", "1 day as `heartbeat-interval`")
    central = Central(tmp_path / "central")
    central.heartbeat("n1", ago=hours * HOUR)
    path = central.path / "nodes/n1.json"
    path.write_text(json.dumps({**json.loads(path.read_text()), "interval_ms": 1000 * DAY * 1000}))
    fleet = json.loads(run_capped(tmp_path, "fleet", "--json", central.path)[0])
    assert bool(fleet["silent_agents"]) == is_silent


def heartbeat_in(central):
    paths = list(central.glob("nodes/*.json"))
    return json.loads(paths[0].read_text()) if paths else {}


@pytest.mark.parametrize("count, is_told", [(30_000, True), (60_000, False)])
def test_a_huge_status_is_not_passed_to_the_courier(tmp_path, count, is_told):
    stated("shipping.md", "8 MiB in a heartbeat, about 30,000 containers")
    central = tmp_path / "central"
    containers = [{"container": container_id(2 + number)} for number in range(count)]

    def told():
        if not is_told:
            driver.status(containers=containers[:1])
        return heartbeat_in(central).get("containers")

    with Driver(tmp_path, central, "--heartbeat-interval=1h", prefix=caps(256 * MIB)) as driver:
        courier = driver.start().courier()
        wait_for(lambda: heartbeat_in(central), "the first heartbeat")
        driver.status(containers=containers)
        assert len(wait_for(told, "a status")) == (count if is_told else 1)
        assert driver.courier() == courier


@pytest.mark.long
def test_heartbeats_stop_while_the_watcher_hangs(tmp_path):
    stated("shipping.md", "If the watcher hangs for 2 minutes it stops")
    central = tmp_path / "central"

    def beats_within(seconds):
        before = heartbeat_in(central)
        time.sleep(seconds)
        return heartbeat_in(central) != before

    with capped_driver(tmp_path, central, "--heartbeat-interval", "1s") as driver:
        driver.start().status()
        time.sleep(100)
        assert beats_within(10)
        time.sleep(20)
        assert not beats_within(10)
        driver.status()
        assert beats_within(10)


def test_a_stop_does_not_wait_for_a_hung_destination(node):
    stated("shipping.md", "after up to 1.5 s to ship what is left")
    released = threading.Event()

    def hang(_):
        released.wait()
        return 503, b""

    with FakeServer(hang) as server:
        try:
            with node.agent("--central", server.url, prefix=caps(96 * MIB)) as agent:
                node.pmem_kill(container_id(2))
                agent.wait_log("yarn-pmem-kill")
                wait_for(lambda: server.requests, "the courier to hang")
                agent.stop()
                assert len(server.requests) == 1, "the courier waited for its request to time out"
        finally:
            released.set()
    assert list(agent.state.glob("spool/*container_*"))


def s3_url(server):
    return f"s3://bucket/killwatch?endpoint={server.url}"


def refusal_of_a_put(folder, url):
    with capped_driver(folder, url, env=S3_KEYS) as driver:
        try:
            driver.put("nodes/n1.json", b"{}", "replace")
        except Refused as refusal:
            return str(refusal)
    return ""


@pytest.mark.parametrize("failures", [2, 3])
@pytest.mark.parametrize("status", [500, 503])
def test_s3_is_tried_again(tmp_path, status, failures):
    stated("shipping.md", "3 tries of a request that S3 answers with 500 or 503")
    with FakeServer(lambda _: (status if len(server.requests) <= failures else 200, b"")) as server:
        assert (f"HTTP {status}" in refusal_of_a_put(tmp_path, s3_url(server))) == (failures == 3)
    assert len(server.requests) == 3


def hdfs_url(server):
    return f"webhdfs://{server.address}/killwatch"


def hdfs_error(text, exception="IOException", **more):
    return 403, {"RemoteException": {"exception": exception, "message": text}, **more}


def s3_error(code, region=""):
    return 400, f"<Error><Code>{code}</Code><Region>{region}</Region></Error>".encode()


@pytest.mark.parametrize("extra", [0, 1])
@pytest.mark.parametrize(
    "url_of, reply, most",
    [
        (hdfs_url, hdfs_error, 300),
        (s3_url, s3_error, 64),
        (s3_url, lambda text: s3_error("AuthorizationHeaderMalformed", text), 32),
    ],
    ids=["HDFS", "code", "region"],
)
def test_a_servers_long_complaint(tmp_path, url_of, reply, most, extra):
    stated("shipping.md", "300 of HDFS's own, 64 of S3's code and 32 of its region")
    with FakeServer(lambda _: reply("Q" * (most + extra))) as server:
        assert refusal_of_a_put(tmp_path, url_of(server)).count("Q") == most


@pytest.mark.parametrize("length", [600, MIB])
def test_a_long_error_message(tmp_path, length):
    stated("shipping.md", "767 bytes in an error message")
    with FakeServer(lambda _: hdfs_error("the end", "Q" * length)) as server:
        message = refusal_of_a_put(tmp_path, hdfs_url(server))
    assert message.endswith("the end") if length < 767 else len(message) == 767


@pytest.mark.parametrize("levels, is_read", [(32, True), (33, False)])
def test_a_deeply_nested_reply(tmp_path, levels, is_read):
    stated("shipping.md", "32 levels of JSON in a reply of YARN or HDFS")
    nested = json.loads("[" * (levels - 1) + "]" * (levels - 1))
    with FakeServer(lambda _: hdfs_error("no room", more=nested)) as server:
        assert ("no room" if is_read else "not as WebHDFS does") in refusal_of_a_put(tmp_path, hdfs_url(server))


@pytest.mark.parametrize("length, is_taken", [(99 * KIB, True), (101 * KIB, False)])
def test_a_long_header_in_a_reply(tmp_path, length, is_taken):
    stated("shipping.md", "100 KiB in a reply's header")
    with FakeServer(lambda _: (200, b"", {"X-Filler": "x" * length})) as server:
        assert (not refusal_of_a_put(tmp_path, server.url)) == is_taken


class SecureHdfs(FakeHdfs):
    """Asks for Kerberos once, takes the next request for the ticket, and hands out a long delegation token."""

    TOKEN = "t" * 16 * KIB

    def answer(self, request):
        if len(self.requests) == 1:
            return 401, b"", {"WWW-Authenticate": "Negotiate"}
        if request.query["op"] == "GETDELEGATIONTOKEN":
            return 200, {"Token": {"urlString": self.TOKEN}}
        return super().answer(request)


def test_a_long_delegation_token_is_used(tmp_path):
    no_ticket = {"KRB5_CONFIG": os.devnull, "KRB5CCNAME": "MEMORY:none", "KRB5_CLIENT_KTNAME": os.devnull}
    with SecureHdfs() as server, capped_driver(tmp_path, hdfs_url(server), env=no_ticket) as driver:
        driver.put("nodes/n1.json", b"{}")
        assert driver.get("nodes/n1.json") == b"{}"
    assert server.requests[-1].query["delegation"] == server.TOKEN


@pytest.mark.parametrize("length, is_answered", [(30 * KIB, True), (33 * KIB, False)])
def test_a_large_request_for_metrics(node, length, is_answered):
    stated("metrics.md", "libmicrohttpd's 32 KiB for a request's line and headers")
    port = free_port()
    with node.agent("--metrics-address", port, prefix=caps(96 * MIB)):
        wait_for(lambda: scrape(port), "the metrics")
        reply = b""
        with (
            socket.create_connection(("127.0.0.1", port), 120) as connection,
            connection.makefile("rb") as stream,
            contextlib.suppress(ConnectionError),
        ):
            connection.sendall(b"GET /metrics HTTP/1.0\r\nX-Filler: " + b"x" * length + b"\r\n\r\n")
            reply = stream.read()
        assert (b"killwatch_" in reply) == is_answered
        assert scrape(port)


@pytest.mark.long
@pytest.mark.parametrize("scheme, words", [("webhdfs", "got no answer in 45"), ("http", "Timeout was reached")])
def test_the_doctor_gives_up_on_a_reply_that_never_ends(node, scheme, words):
    stated("doctor.md", "waits 45 seconds for the destination", "A server for HTTPS PUT gets half of the 45")
    done = threading.Event()

    def trickle():
        with contextlib.suppress(OSError), listener.accept()[0] as connection:
            connection.sendall(b"HTTP/1.0 200 OK\r\n\r\n")
            while not done.wait(0.2):
                connection.sendall(b" " * KIB)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=trickle, daemon=True).start()
        central = f"{scheme}://127.0.0.1:{listener.getsockname()[1]}/killwatch"
        flags = "--config", os.devnull, "--state-dir", "state", "--central", central
        _, output = run_capped(node.directory, "doctor", "--json", *node.flags, *flags)
        done.set()
    assert words in output
