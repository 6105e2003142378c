"""Works the spool, the courier and the stores through tests/tools/ship_driver.c."""

import contextlib
import json
import os
import queue
import socket
import subprocess
import threading
import urllib.request
from pathlib import Path

from . import BUILD, wait_for

DAY = "2026-12-25"
S3_KEYS = {"AWS_ACCESS_KEY_ID": "KILLWATCHTESTKEY", "AWS_SECRET_ACCESS_KEY": "not/a+real=secret"}
_OUTSIDE_SETTINGS = ("AWS_", "HADOOP_", "KRB5", "KILLWATCH_HTTP", "SSL_CERT")


class Refused(Exception):
    def __init__(self, code, message):
        super().__init__(message)
        self.code = code


def clean_environment(home):
    """The caller's, without its own credentials, endpoints and proxies."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith(_OUTSIDE_SETTINGS) and "proxy" not in k.lower()}
    return {**kept, "HOME": str(home)}


def central_names(name):
    return f"reports/dt={DAY}/{name}.json.zst", f"bundles/dt={DAY}/{name}.tar.zst"


def files_under(root, folder=""):
    return {str(path.relative_to(root)): path.read_bytes() for path in Path(root, folder).rglob("*") if path.is_file()}


def scrape(port):
    """The agent's metrics, or None while it does not answer."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with contextlib.suppress(OSError), opener.open(f"http://127.0.0.1:{port}/metrics", timeout=30) as reply:
        return reply.read().decode()


def samples(text):
    lines = (line.rpartition(" ") for line in (text or "").splitlines() if not line.startswith("#"))
    return {name: float(value) for name, _, value in lines}


class Driver:
    """A stand-in for the watcher. `start` gives it a courier; the store's orders need none."""

    def __init__(self, directory, central=None, *flags, env=None, umask=0o022, prefix=()):
        self.directory = Path(directory)
        self.directory.mkdir(parents=True, exist_ok=True)
        self.state = self.directory / "state"
        self.events = []
        self.expected = {}
        self._log = self.directory / "driver.log"
        self._replies = queue.Queue()
        command = [BUILD / "tests/tools/ship_driver", "--config", os.devnull, "--node", "n1", "--state-dir", self.state]
        with self._log.open("a") as log:
            self.process = subprocess.Popen(
                [*map(str, [*prefix, *command, *(["--central", central] if central else []), *flags])],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                env={**clean_environment(self.directory), **(env or {})},
                umask=umask,
            )
        threading.Thread(target=self._read, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.close()
        self.process.wait(60)
        assert "Sanitizer" not in self.log and "runtime error:" not in self.log, self.log

    def _read(self):
        with self.process.stdout as lines:
            for line in lines:
                (self._replies.put if line.startswith(("ok ", "error ")) else self.events.append)(line.rstrip("\n"))
        self._replies.put("error 0 the driver has ended")

    @property
    def log(self):
        return self._log.read_text()

    def order(self, *words):
        print(*words, sep="\t", file=self.process.stdin, flush=True)
        outcome, code, message = self._replies.get(timeout=180).split(" ", 2)
        if outcome != "ok":
            raise Refused(int(code), message)

    def _file(self, name, content):
        path = self.directory / name
        path.write_bytes(content)
        return path

    def start(self):
        self.order("start")
        return self

    def courier(self):
        """The pid of the courier, once it has become one."""

        def find():
            for stat in Path("/proc").glob("[0-9]*/stat"):
                with contextlib.suppress(OSError):
                    name, _, rest = stat.read_text().partition("(")[2].rpartition(") ")
                    state, parent = rest.split()[:2]
                    if name == "killwatch" and state != "Z" and int(parent) == self.process.pid:
                        return int(stat.parent.name)

        return wait_for(find, "the courier")

    def spool(self, name, bundle_size=1000, group=None):
        """Spools random bytes, and notes in `expected` what the central directory should get."""
        report, bundle = os.urandom(200), os.urandom(bundle_size)
        files = self._file("report", report), self._file("bundle", bundle)
        self.order("spool", name, f"{DAY}T03:02:19Z", group or name, *files)
        self.expected.update(zip(central_names(name), (report, bundle), strict=True))

    def spooled(self):
        return sorted(path.name for path in (self.state / "spool").glob(f"{DAY}_*"))

    def drain(self):
        try:
            wait_for(lambda: not self.spooled(), "the spool to empty", 180)
        except AssertionError as error:
            raise AssertionError(f"{error}\n{self.log}") from None

    def status(self, **fields):
        heartbeat = {"format": 1, "node": "", "time": f"{DAY}T00:00:00Z", **fields}
        self.order("status", self._file("status", json.dumps(heartbeat).encode()))

    def put(self, name, content, order="put"):
        self.order(order, name, self._file("upload", content))

    def get(self, name):
        self.order("get", name, self.directory / "download")
        return (self.directory / "download").read_bytes()

    def list(self, folder=""):
        self.events.clear()
        self.order("list", folder)
        return sorted(event.removeprefix("entry ") for event in self.events if event.startswith("entry "))

    def shipped(self):
        """Every report and bundle that a reader of the central directory sees."""
        folders = [f"{kind}/dt={DAY}" for kind in ("reports", "bundles")]
        return {f"{folder}/{name}": self.get(f"{folder}/{name}") for folder in folders for name in self.list(folder)}


def check_store_contract(driver):
    """What every readable kind of central directory must do."""
    name = "reports/dt=2026-01-02/a b+c&d=é%.json.zst"
    driver.put(name, b"first")
    driver.put(name, b"second")
    assert driver.get(name) == b"first"
    for content in (b"one", b"", b"three"):
        driver.put("nodes/n9.json", content, "replace")
        assert driver.get("nodes/n9.json") == content
    assert driver.list("reports/dt=2026-01-02") == [name.rpartition("/")[2]]
    assert "dt=2026-01-02/" in driver.list("reports")
    assert {"nodes/", "reports/"} <= set(driver.list())
    assert driver.list("reports/dt=1999-01-01") == []
    for _ in range(2):
        driver.order("remove", name)
    try:
        driver.get(name)
    except Refused as refusal:
        assert refusal.code == 2, refusal
    else:
        raise AssertionError("a removed file can be read")


class Relay:
    """Passes loopback connections on to a port. `hold_after` makes the next upload stall part of the way."""

    def __init__(self, port):
        self._target = port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._allowance = None
        self.holding, self._released = threading.Event(), threading.Event()
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.release()
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def hold_after(self, count):
        self.holding.clear()
        self._released.clear()
        self._allowance = count

    def release(self):
        self._allowance = None
        self._released.set()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=(self._listener.accept()[0],), daemon=True).start()

    def _serve(self, client):
        with client, contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self._target)) as server:
            threading.Thread(target=self._pump, args=(server, client, False), daemon=True).start()
            self._pump(client, server, True)

    def _pump(self, source, sink, is_upload):
        passed = 0
        with contextlib.suppress(OSError):
            while block := source.recv(65536):
                sink.sendall(block)
                passed += len(block)
                if is_upload and (allowance := self._allowance) and passed >= allowance:
                    self.holding.set()
                    self._released.wait()
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)
