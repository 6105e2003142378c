"""A documented limit as a row of a table, and what the inputs that try one have in common."""

import re
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pytest

from .limits import MIB, run_capped, stated

HEAP_ERROR = "java.lang.OutOfMemoryError: Java heap space"


@dataclass(frozen=True)
class Limit:
    page: str
    words: str
    arguments: Callable[[Path, int], list]  # writes the input for a figure, and gives the command
    within: int
    sign: str  # is in the output beyond the limit, and only then
    beyond: int = 0  # by default one more
    memory: int = 256 * MIB
    long: bool = False
    lost: bool = False  # the sign is in the output within the limit, and only then


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def padded(text, size, line="# " + "x" * 61 + "\n"):
    lines, rest = divmod(size - len(text), len(line))
    return text + line * lines + "\n" * rest


def analyze(*inputs):
    return ["analyze", "--json", *inputs]


def signature(folder, pattern="Licence has expired", example="Licence has expired", more=""):
    text = f"- pattern: '{pattern}'\n  meaning: Mine.\n  cause: application-error\n  examples: ['{example}']\n{more}"
    return ["--signatures", write(folder / "signatures/mine.yaml", text).parent]


def cases(limits):
    def name_of(limit):
        return re.sub(r"\W+", "-", f"{limit.page.removesuffix('.md')} {limit.words}").strip("-")

    return [pytest.param(limit, id=name_of(limit), marks=[pytest.mark.long] * limit.long) for limit in limits]


def try_both_sides(directory, limit):
    stated(limit.page, limit.words)
    for figure, has_sign in ((limit.within, limit.lost), (limit.beyond or limit.within + 1, not limit.lost)):
        folder = directory / str(figure)
        folder.mkdir()
        _, output = run_capped(folder, *limit.arguments(folder, figure), memory=limit.memory)
        assert (limit.sign in output) == has_sign, f"at {figure}: {output[:1500]} ... {output[-500:]}"
        subprocess.run(["rm", "-r", folder], check=True)
