"""The guest as a YARN node: containers, the agent and what it has shipped. `init` has the shell functions."""

import base64
import itertools
import json
import subprocess
import time
from pathlib import Path
from typing import Any

from support.agent import application_of, container_id

from .machine import Machine

PATIENCE_SECONDS = 180
# The kernel writes ten full OOM reports in this long.
RATE_LIMIT_SECONDS = 5

Incident = dict[str, Any]


class GuestNode(Machine):
    def __init__(self, directory: Path) -> None:
        super().__init__(directory)
        self._applications = itertools.count(1)
        self._reports: dict[str, dict[str, Any]] = {}

    def wait_until(self, condition: str) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self.attempt(condition)[1]:
            assert time.monotonic() < deadline, f"gave up waiting for `{condition}`\n{self.agent_log()}"
            time.sleep(0.3)

    def agent_log(self) -> str:
        return self.attempt("cat /tmp/agent.log")[0]

    def start_agent(self, flags: str = "") -> None:
        earlier = self.agent_log().count("ready, watching")
        self.run(f"start_agent {flags}")
        self.wait_until(f"[ $(grep -c 'ready, watching' /tmp/agent.log) -gt {earlier} ]")

    def stop_agent(self, signal: str = "TERM") -> None:
        self.attempt(f"read pid </tmp/agent.pid; kill -{signal} $pid; wait $pid")

    def new_containers(self, count: int) -> list[str]:
        application = next(self._applications)
        return [container_id(number + 2, application) for number in range(count)]

    def launch(self, container: str, limit: str, steps: str, pid: int | None = None) -> None:
        arguments = f"{application_of(container)} {container} {limit} /usr/bin/java {steps}"
        # Until it has its pid, any other fork could take that.
        hold = f"until [ -s /tmp/{container}.pid ]; do :; done" if pid else ""
        self.run(f"(wanted_pid={pid or ''}; container {arguments}) >/dev/console 2>&1 & {hold}")

    def pid_of(self, name: str) -> int:
        self.wait_until(f"[ -s /tmp/{name}.pid ]")
        return int(self.run(f"cat /tmp/{name}.pid"))

    def wait_seen(self, *containers: str) -> None:
        for container in containers:
            self.wait_until(f"[ -e /state/containers/{container}.tar.zst ]")

    def wait_rate_limit(self) -> None:
        self.run(f"sleep {RATE_LIMIT_SECONDS + 1}")

    def signal(self, signal: str, *names: str) -> None:
        self.run(f"kill -{signal} {' '.join(str(self.pid_of(name)) for name in names)}")

    def reports_of(self, container: str) -> str:
        """A pattern for the shell."""
        return f"/central/reports/*/{container}-*.json.zst"

    def incidents(self, container: str) -> list[Incident]:
        paths, missing = self.attempt(f"ls {self.reports_of(container)}")
        found = []
        for path in [] if missing else paths.split():
            if path not in self._reports:
                compressed = base64.b64decode(self.run(f"base64 {path}"))
                self._reports[path] = json.loads(subprocess.check_output(["zstd", "-dc"], input=compressed))
            found += [incident | {"report": self._reports[path]} for incident in self._reports[path]["incidents"]]
        return found

    def wait_report(self, container: str) -> None:
        self.wait_until(f"set -- {self.reports_of(container)}; [ -e $1 ]")

    def barrier(self) -> None:
        """Returns once the agent has judged all that came before, by waiting for a later failure that it is slow on."""
        (marker,) = self.new_containers(1)
        self.run(f"ended {marker} 137")
        self.wait_report(marker)

    def only_incidents(self, *containers: str) -> list[Incident]:
        """One for each. A report made twice could have one name, so the agent's log is counted too."""
        for container in containers:
            self.wait_report(container)
        self.barrier()
        log, found = self.agent_log(), []
        for container in containers:
            incidents = self.incidents(container)
            assert len(incidents) == 1 == log.count(f"{container}: {incidents[0]['cause']}: "), log
            found += incidents
        return found
