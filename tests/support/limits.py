"""Caps on memory and time for trying the documented limits. They are generous guards, and measure nothing."""

import functools
import json
import os
import subprocess

from . import BUILD, KILLWATCH, ROOT
from .shipping import clean_environment

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30
CPU_SECONDS = 120


@functools.cache
def is_sanitized():
    return b"__asan_init" in KILLWATCH.read_bytes()


def caps(memory=256 * MIB, cpu_seconds=CPU_SECONDS):
    """A prefix for a command. The sanitizer reserves terabytes, so its build gets no cap on memory."""
    if is_sanitized():
        return ["prlimit", f"--cpu={cpu_seconds * 5}"]
    return ["prlimit", f"--cpu={cpu_seconds}", f"--data={memory}", f"--stack={8 * MIB}"]


def preloading(tool):
    """The environment that puts one of tests/tools into the program."""
    options = f"{os.environ.get('ASAN_OPTIONS', '')}:verify_asan_link_order=0"
    return {"LD_PRELOAD": str(BUILD / f"tests/tools/{tool}.so"), "ASAN_OPTIONS": options}


def run_capped(directory, *arguments, memory=256 * MIB, cpu_seconds=CPU_SECONDS, env=None, prefix=()):
    """Gives stdout, and both outputs as one line of words. A cap that is hit ends the process with a signal."""
    result = subprocess.run(
        [*prefix, *caps(memory, cpu_seconds), KILLWATCH, *map(str, arguments)],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        cwd=directory,
        env={**clean_environment(directory), "TZ": "UTC", **(env or {})},
        timeout=10 * cpu_seconds,
    )
    assert result.returncode in (0, 1, 2), result.stderr[-2000:]
    for complaint in ("out of memory", "Cannot allocate memory", "Sanitizer", "runtime error:"):
        assert complaint not in result.stderr, result.stderr[-2000:]
    return result.stdout, " ".join((result.stdout + result.stderr).split())


def capped_agent(node, *flags, memory=96 * MIB, **options):
    """The courier's threads have 8 MiB of stack each, which counts."""
    return node.agent(*flags, prefix=caps(memory), **options)


def inspect_capped(node, *arguments, **options):
    flags = "--config", os.devnull, "--local-dirs", node.local_dir, "--nm-log", node.nm_log
    return json.loads(run_capped(node.directory, "inspect", "--json", *flags, *arguments, **options)[0])


def gaps_of(incident):
    return " ".join(f"{gap['source']}: {gap['reason']}" for gap in incident["report"]["gaps"])


def stated(page, *phrases):
    """Ties a trial to the manual's words, so that neither changes without the other."""
    text = " ".join((ROOT / "docs" / page).read_text().split())
    for phrase in phrases:
        assert phrase in text, f"docs/{page} no longer says '{phrase}'"
