"""Builds the guest's disk, boots it under software emulation, and runs shell lines in it.

The programs are on a disk and not in an initramfs, so that the kernel can evict their pages as it does on a real node.
"""

import os
import re
import select
import shutil
import subprocess
import tempfile
from pathlib import Path

from support import BUILD, KILLWATCH

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "killwatch-guest"
MEMORY_MIB = 256
SILENCE_SECONDS = 300


def output_of(*command: str | Path, cwd: Path | None = None) -> str:
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def fuse_module(kernel: Path) -> Path:
    return kernel.with_name(f"{kernel.name}-fuse.ko")


def debian_kernel() -> Path:
    """Unpacks it with its FUSE module, and does not install it."""
    package = re.findall(r"Depends: (linux-image-\S+)", output_of("apt-cache", "depends", "linux-image-cloud-amd64"))[0]
    kernel = CACHE / str(package).replace("linux-image", "vmlinuz")
    if not (kernel.exists() and fuse_module(kernel).exists()):
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as name:
            folder = Path(name)
            output_of("apt-get", "download", "-qq", package, cwd=folder)
            output_of("dpkg-deb", "--extract", next(folder.glob("*.deb")), folder)
            next(folder.rglob("fuse.ko*")).rename(fuse_module(kernel))
            (folder / "boot" / kernel.name).rename(kernel)
    return kernel


def write_disk(disk: Path) -> None:
    hog = BUILD / "tests/guest/hog"
    programs = {
        "usr/bin/killwatch": KILLWATCH,
        "usr/bin/setpriv": Path("/usr/bin/setpriv"),
        "usr/bin/java": hog,
        "usr/bin/python3": hog,
    }
    libraries = re.findall(r"\s(/\S+) \(0x", output_of("ldd", *programs.values()))
    files = programs | {library[1:]: Path(library) for library in libraries}
    files |= {"init": Path(__file__).with_name("init"), "bin/busybox": Path("/bin/busybox")}
    files["fuse.ko"] = fuse_module(debian_kernel())
    with tempfile.TemporaryDirectory(dir=disk.parent) as name:
        root = Path(name)
        for inside, outside in files.items():
            (root / inside).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(outside, root / inside)
        for folder in ("dev", "proc", "sys"):
            (root / folder).mkdir()
        (root / "bin/sh").symlink_to("busybox")
        for path in (root, *root.rglob("*")):
            path.chmod(0o755)
        output_of("/sbin/mke2fs", "-q", "-t", "ext4", "-b", "4096", "-E", "nodiscard", "-d", root, disk, "128M")


class Machine:
    def __init__(self, directory: Path) -> None:
        self.disk, self.console = directory / "disk", directory / "console.txt"
        self.central_disk = directory / "central-disk"
        write_disk(self.disk)
        output_of("/sbin/mke2fs", "-q", "-t", "ext4", self.central_disk, "32M")
        options = {
            "-accel": "tcg",
            "-m": MEMORY_MIB,
            "-kernel": debian_kernel(),
            "-append": "console=ttyS0 quiet loglevel=1 panic=-1 root=/dev/nvme0n1 rw rootwait init=/init",
            "-device": "nvme,serial=disks",
            "-display": "none",
        }
        command = ["qemu-system-x86_64", "-nodefaults", "-no-reboot"]
        command += ["-serial", f"file:{self.console}", "-serial", "stdio"]
        command += [str(word) for option in options.items() for word in option]
        for number, disk in enumerate((self.disk, self.central_disk), 1):
            command += ["-drive", f"file={disk},format=raw,if=none,id=disk{number},cache=unsafe"]
            command += ["-device", f"nvme-ns,drive=disk{number},nsid={number}"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        try:
            self.answer()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.process.kill()
        self.process.communicate()
        self.disk.unlink()
        self.central_disk.unlink()

    def answer(self) -> tuple[str, int]:
        assert self.process.stdout
        text = b""
        while not (end := re.search(rb"@done (\d+)\n$", text[-16:])):
            ready = select.select([self.process.stdout], [], [], SILENCE_SECONDS)[0]
            more = self.process.stdout.read(65536) if ready else b""
            assert more, f"the guest is silent or has ended, after {text!r}\n{self.console.read_text(errors='replace')}"
            text += more
        return text[: -len(end[0])].decode(errors="replace").strip(), int(end[1])

    def send(self, line: str) -> None:
        assert self.process.stdin
        self.process.stdin.write(line.encode() + b"\n")

    def attempt(self, line: str) -> tuple[str, int]:
        self.send(line)
        return self.answer()

    def run(self, line: str) -> str:
        output, status = self.attempt(line)
        assert status == 0, f"`{line}` gave {status} in the guest: {output}"
        return output
