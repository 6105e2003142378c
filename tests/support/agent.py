"""The real agent as a process, and a node's directories for it to watch."""

import contextlib
import json
import os
import signal
import subprocess
import time
from datetime import datetime
from pathlib import Path

from . import KILLWATCH, wait_for


def read_report(path):
    return json.loads(subprocess.run(["zstd", "-dc", path], capture_output=True, check=True).stdout)


class Agent:
    """`with Agent(directory, *flags) as agent:` gives one that is ready, and checks that it stops cleanly."""

    def __init__(self, directory, *flags, central=None, env=None, prefix=()):
        self.directory = Path(directory)
        self.directory.mkdir(parents=True, exist_ok=True)
        self.state = self.directory / "state"
        self.central = central or self.directory / "central"
        self.command = [*prefix, KILLWATCH, "agent", "--state-dir", self.state, "--central", self.central, *flags]
        self.env = {**os.environ, **(env or {})}
        self.process = None
        self._stderr = self.directory / "agent.log"
        self._reports = {}

    @classmethod
    def beside(cls, nodemanager, directory, *flags, **options):
        """Discovers everything from a NodeManager of the lab. This machine's kernel log is not its business."""
        return cls(directory, "--nm-pid", nodemanager.pid, "--kernel-log", "none", *flags, **options)

    def __enter__(self):
        return self.start()

    def __exit__(self, kind, *_):
        if kind:
            print(self.log)
            self.kill()
        elif self.process:
            self.stop()

    @property
    def pid(self):
        return self.process.pid

    @property
    def log(self):
        return self._stderr.read_text() if self._stderr.exists() else ""

    def start(self, wait=True):
        earlier = self.log.count("ready")
        with self._stderr.open("ab") as stderr:
            self.process = subprocess.Popen(list(map(str, self.command)), stderr=stderr, env=self.env)
        if wait:
            self.wait_log("ready", earlier + 1)
        return self

    def wait_log(self, text, times=1):
        def logged():
            assert self.process.poll() is None, self.log
            return self.log.count(text) >= times

        wait_for(logged, f"'{text}' in the agent's log")

    def stop(self):
        process, self.process = self.process, None
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 0, self.log
        assert "Sanitizer" not in self.log and "runtime error:" not in self.log, self.log

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()
            self.process = None

    def reports(self):
        """Each shipped report by its path, oldest first."""
        for path in sorted(self.central.glob("reports/dt=*/[!.]*.json.zst"), key=lambda p: p.stat().st_mtime_ns):
            if path not in self._reports:
                self._reports[path] = read_report(path)
        return dict(self._reports)

    def _statements(self, kind, application):
        return [
            {**item, "report": report, "path": path, "bundle": self.bundle_of(path)}
            for path, report in self.reports().items()
            for item in report[kind]
            if application in (None, item["application"])
        ]

    def bundle_of(self, path):
        return self.central / "bundles" / path.parent.name / path.name.replace(".json.zst", ".tar.zst")

    def incidents(self, application=None):
        """Every revision, each with its `report`, its `path` and the path of its `bundle`."""
        return self._statements("incidents", application)

    def warnings(self, application=None):
        """The kill-predicted findings that were shipped by themselves, likewise."""
        found = self._statements("findings", application)
        return [item for item in found if item["kind"] == "kill-predicted" and not item["report"]["incidents"]]

    def wait_incident(self, container, cause=None):
        def shipped():
            return [i for i in self.incidents() if i["container"] == container and cause in (None, i["cause"])]

        return wait_for(shipped, f"a report of {container} ({cause or 'any cause'})")[-1]

    def verdicts(self):
        return sorted((incident["container"], incident["cause"]) for incident in self.incidents())


def container_id(number, application=1):
    return f"container_1766650000000_{application:04}_01_{number:06}"


def application_of(container):
    return "application_" + "_".join(container.split("_")[-4:-2])


def append(path, text):
    with open(path, "a") as log:
        log.write(text)


def stamp(seconds_ago=0):
    return datetime.fromtimestamp(time.time() - seconds_ago).strftime("%Y-%m-%d %H:%M:%S,%f")[:-3]


class Node:
    """Directories and logs laid out as a NodeManager's, for tests of the agent that need no Hadoop."""

    def __init__(self, directory):
        self.directory = Path(directory)
        self.log_dirs = [self.directory / "logs1", self.directory / "logs2"]
        self.local_dir = self.directory / "local"
        self.nm_log = self.directory / "daemons" / "nodemanager.log"
        self.kernel_log = self.directory / "daemons" / "kern.log"
        for folder in (*self.log_dirs, self.local_dir, self.nm_log.parent):
            folder.mkdir(parents=True)
        self.nm_log.touch()
        self.kernel_log.touch()
        self.processes = []

    @property
    def flags(self):
        directories = ["--log-dirs", ",".join(map(str, self.log_dirs)), "--local-dirs", self.local_dir]
        return [*directories, "--nm-log", self.nm_log, "--kernel-log", self.kernel_log]

    def agent(self, *flags, **options):
        return Agent(self.directory / "agent", *self.flags, *flags, **options)

    def log_dir(self, container, disk=0):
        folder = self.log_dirs[disk] / application_of(container) / container
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def work_dir(self, container):
        folder = self.local_dir / "usercache" / "etl" / "appcache" / application_of(container) / container
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def launch(self, container, command, **options):
        process = subprocess.Popen(
            command,
            cwd=self.work_dir(container),
            env={**os.environ, "CONTAINER_ID": container},
            start_new_session=True,
            **options,
        )
        self.processes.append(process)
        return process

    def close(self):
        for process in self.processes:
            process.kill()
            process.wait()

    def nodemanager_says(self, *messages, seconds_ago=0):
        logger = "org.apache.hadoop.yarn.server.nodemanager.NodeManager"
        append(self.nm_log, "".join(f"{stamp(seconds_ago)} INFO {logger}: {text}\n" for text in messages))

    def pmem_kill(self, container, seconds_ago=0):
        self.nodemanager_says(
            f"Container [pid=4100,containerID={container}] is running 46137344B beyond the 'PHYSICAL' memory limit. "
            "Current usage: 4.0 GB of 4 GB physical memory used; 5.9 GB of 8.4 GB virtual memory used. "
            "Killing container.",
            f"Container {container} transitioned from RUNNING to KILLING",
            f"Exit code from container {container} is : 143",
            seconds_ago=seconds_ago,
        )

    def exits(self, container, code):
        self.nodemanager_says(
            f"Exit code from container {container} is : {code}",
            f"Container {container} transitioned from RUNNING to EXITED_WITH_FAILURE",
        )

    def routine_stop(self, container):
        self.nodemanager_says(
            f"Stopping container with container Id: {container}",
            f"Container {container} transitioned from RUNNING to KILLING",
            f"Exit code from container {container} is : 143",
            f"Container {container} transitioned from KILLING to CONTAINER_CLEANEDUP_AFTER_KILL",
        )

    def barrier(self, agent):
        """Returns once the agent has judged all that was written before, by waiting for two later failures."""
        for _ in range(2):
            self._barriers = getattr(self, "_barriers", 0) + 1
            marker = container_id(self._barriers + 1, application=9999)
            self.exits(marker, 137)
            agent.wait_incident(marker)
        return [verdict for verdict in agent.verdicts() if "_9999_" not in verdict[0]]


def task_failure(kind="Java heap space", seconds_ago=0):
    return (
        f"{stamp(seconds_ago)} WARN  org.apache.flink.runtime.taskmanager.Task                    [] - Map (1/1)#0 "
        "(0a44_0_0) switched from RUNNING to FAILED with failure cause:\n"
        f"java.lang.OutOfMemoryError: {kind}\n"
        "\tat com.example.Enrich.map(Enrich.java:41) ~[?:?]\n"
    )


def chatter(lines=1):
    return f"{stamp()} INFO  org.apache.flink.runtime.checkpoint.Coordinator [] - Completed checkpoint 7.\n" * lines


@contextlib.contextmanager
def paused(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)
