"""The limits on what `inspect` and `doctor` read of a node, under caps. Files stand in for a kernel's extremes."""

import json
import os
import resource
import shutil
import subprocess

import pytest
from support.agent import container_id
from support.fake_servers import FakeServer
from support.limits import GIB, KIB, MIB, inspect_capped, preloading, run_capped, stated

CONTAINER = container_id(2)
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
IDLE_JVM = ["java", "-c", "echo; read line"]
HEAP = 768 * MIB


def allow_huge_arguments():
    resource.setrlimit(resource.RLIMIT_STACK, (32 * MIB, 32 * MIB))


def start_jvm(node, *arguments, executable="/bin/sh", **options):
    process = subprocess.Popen([*IDLE_JVM, *arguments], executable=executable, **PIPES, **options)
    node.processes.append(process)
    process.stdout.readline()
    return process


def start_container(node, *arguments, **options):
    return start_jvm(node, *arguments, cwd=node.work_dir(CONTAINER), start_new_session=True, **options)


def start_container_with_option_file(node, **options):
    (node.work_dir(CONTAINER) / "options").write_text(f"-Xmx{HEAP}")
    start_container(node, env={"JAVA_TOOL_OPTIONS": "-XX:VMOptionsFile=options"}, **options)


def inspected(node, *arguments, **stand_ins):
    env = preloading("fake_proc")
    for name, text in stand_ins.items():
        (node.directory / name).write_text(text)
        env[f"FAKE_{name.upper()}"] = str(node.directory / name)
    return inspect_capped(node, *arguments, env=env)


def padded(text, size):
    return f"\n{text}".rjust(size)


def make_cgroup(node, name):
    """A plain folder with a cgroup's files, and the line of a mount table that leads to it."""
    folder = node.directory / "hierarchy" / name
    folder.mkdir(parents=True)
    (folder / "memory.max").write_text(f"{GIB}\n")
    return folder, f"30 1 0:26 / {folder.parent} rw - cgroup2 cgroup2 rw\n"


def limit_from_cgroup(node, process, mountinfo, cgroup):
    (entry,) = inspected(node, process.pid, mountinfo=mountinfo, cgroup=cgroup)["containers"]
    return entry["limit"]


@pytest.mark.parametrize("extra", [0, 1])
def test_a_huge_mount_table_and_a_jobs_files(node, extra):
    stated("resident-memory.md", "A mount table may have 16 MiB")
    start_container_with_option_file(node)
    mounts = "".join(f"{n} 1 0:50 / /net/{n:0120} rw - nfs4 filer:/{n} rw\n" for n in range(100_000))
    report = inspected(node, mountinfo=padded(mounts, 16 * MIB + extra))
    assert (str(HEAP) in str(report["containers"])) != bool(extra)
    assert ("mount table is larger than 16 MiB" in str(report["gaps"])) == bool(extra)


@pytest.mark.parametrize("line_end, limit", [(16 * MIB, GIB), (16 * MIB + KIB, None)])
def test_a_huge_mount_table_and_the_cgroup(node, line_end, limit):
    stated("resident-memory.md", "cgroups must be mounted in that first part")
    _, mount = make_cgroup(node, CONTAINER)
    mountinfo = padded(mount, line_end) + " " * 4 * MIB
    assert limit_from_cgroup(node, start_container(node), mountinfo, f"0::/{CONTAINER}\n") == limit


@pytest.mark.parametrize("extra", [0, 1])
@pytest.mark.parametrize("large", ["memberships", "memory.max"])
def test_a_large_cgroup_file(node, large, extra):
    stated("resident-memory.md", "a process's list of its cgroups, may have 64 KiB each")
    folder, mount = make_cgroup(node, CONTAINER)
    memberships = f"0::/{CONTAINER}\n"
    if large == "memberships":
        memberships = padded(memberships, 64 * KIB + extra)
    else:
        (folder / large).write_text(padded(f"{GIB}\n", 64 * KIB + extra))
    assert limit_from_cgroup(node, start_container(node), mount, memberships) == (None if extra else GIB)


@pytest.mark.parametrize("count, limit", [(8192, GIB), (8193, None)])
def test_a_crowded_cgroup_outside_yarn(node, count, limit):
    stated("resident-memory.md", "more than about 8,000 processes")
    folder, mount = make_cgroup(node, "flink.service")
    # Above any kernel's pid_max.
    (folder / "cgroup.procs").write_text("".join(f"{5_000_000 + number}\n" for number in range(count)))
    assert limit_from_cgroup(node, start_jvm(node), mount, "0::/flink.service\n") == limit


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a process other groups")
def test_the_largest_status_that_a_kernel_gives(node):
    start_container_with_option_file(node, extra_groups=range(2_000_000_000, 2_000_000_000 + 65_536))
    assert str(HEAP) in str(inspected(node)["containers"])


@pytest.mark.parametrize("extra", [0, 1])
def test_a_huge_mapping(node, extra):
    stated("resident-memory.md", "A mapping with over 8 TiB resident is not counted")
    start_container(node)
    smaps = f"10000-{1 << 46:x} rw-p 00000000 00:00 0\nRss: {8 * GIB + extra} kB\n"
    containers = str(inspected(node, smaps=smaps)["containers"])
    assert (str((8 * GIB + extra) * KIB) in containers) != bool(extra)


@pytest.mark.parametrize("length, limit", [(4095, 4 * GIB), (4200, None)])
def test_a_long_start_request(node, length, limit):
    stated("resident-memory.md", "`Start request` line of 4 KiB or more")
    start_container(node)
    head, tail = f"Start request for {CONTAINER} by user ", " with resource <memory:4096, vCores:1>"
    node.nm_log.write_text(head + tail.rjust(length - len(head), "u") + "\n")
    assert [entry["limit"] for entry in inspected(node)["containers"]] == [limit]


@pytest.mark.parametrize("length", [31, 32])
def test_a_long_java_version(node, length):
    stated("resident-memory.md", "A Java version of over 31 characters counts as unknown")
    version = "17.0.9-".ljust(length, "x")
    java = node.directory / "jdk/bin/java"
    java.parent.mkdir(parents=True)
    shutil.copy("/bin/sh", java)
    (node.directory / "jdk/release").write_text(f'JAVA_VERSION="{version}"\n')
    start_container(node, executable=java)
    assert (version[:31] in str(inspected(node))) == (length == 31)


def test_flinks_jar_with_the_longest_name(node):
    (node.work_dir(CONTAINER) / f"{'flink-dist-1.19.1-'.ljust(251, 'x')}.jar").touch()
    (node.work_dir(CONTAINER) / "config.yaml").write_text("taskmanager.memory.process.size: 4g\n")
    start_container(node, "org.apache.flink.yarn.YarnTaskExecutorRunner")
    assert '"1.19' in json.dumps(inspected(node))


def test_a_standalone_flink_with_a_huge_command_line_is_listed(node):
    stated("resident-memory.md", "command line is cut at 4 MiB")
    java = node.directory / "java"
    java.symlink_to("/bin/sh")
    arguments = "org.apache.flink.runtime.taskexecutor.TaskManagerRunner", *["x" * 64 * KIB] * 72
    process = start_jvm(node, *arguments, executable=java, preexec_fn=allow_huge_arguments)
    assert f"process {process.pid}: the JVM's command line" in str(inspected(node)["gaps"])


def start_nodemanager(node, filler=(), site=""):
    (node.directory / "yarn-site.xml").write_text(f"<configuration>{site}</configuration>")
    env = {**dict(filler), "CLASSPATH": str(node.directory)}
    main = "org.apache.hadoop.yarn.server.nodemanager.NodeManager"
    return "--nm-pid", start_jvm(node, "-Dyarn.log.dir=logs", main, env=env, preexec_fn=allow_huge_arguments).pid


def doctor(node, *flags, nm_url="none"):
    own = "--config", os.devnull, "--state-dir", "state", "--nm-url", nm_url, "--rm-urls", "none"
    return run_capped(node.directory, "doctor", "--json", *own, *node.flags, *flags)[1]


def test_a_nodemanager_with_the_largest_environment_is_discovered(node):
    filler = [(f"FILLER_{number}", "x" * 64 * KIB) for number in range(95)]
    site = "<property><name>yarn.nodemanager.resource.memory-mb</name><value>793600</value></property>"
    assert "775 GiB" in doctor(node, *start_nodemanager(node, filler, site))


@pytest.mark.parametrize("length, is_read", [(MIB, True), (MIB + 30, False)])
def test_a_long_line_in_the_doctors_search(node, length, is_read):
    stated("doctor.md", "A line of over 1 MiB is searched in pieces")
    node.nm_log.write_text("Nodemanager resources is set to: <memory:793600, vCores:8>\n".rjust(length))
    assert ("775 GiB" in doctor(node, *start_nodemanager(node))) == is_read


@pytest.mark.parametrize("extra", [0, 1])
def test_a_huge_answer_to_the_doctor(node, extra):
    stated("doctor.md", "an answer of up to 4 MiB from YARN, and shows 31 characters of Hadoop's version")
    version = "3.4.1-".ljust(32, "x")
    answer = json.dumps({"nodeInfo": {"hadoopVersion": version}}).encode().ljust(4 * MIB + extra)
    with FakeServer(lambda _: (200, answer)) as server:
        output = doctor(node, nm_url=server.url)
    assert ("larger than 4 MiB" if extra else f"(Hadoop {version[:31]})") in output
