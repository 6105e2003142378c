"""`killwatch memory`, as a user runs it."""

import json

import pytest
from support import DATA, run, run_json

MIB = 1 << 20
PROCESS = "taskmanager.memory.process.size"


def rows(name):
    return [json.loads(line) for line in (DATA / "oracle" / name).read_text().splitlines()]


def defines(config):
    return [f"-D{key}={value}" for key, value in config.items()]


def follow(config, advice):
    return {key: value for key, value in {**config, **advice["set"]}.items() if key not in advice["unset"]}


def test_json_is_the_recorded_row():
    # The unit tests take every row through the model; these take some through the command.
    for row in rows("memory-model.jsonl")[::15] + rows("memory-model-older.jsonl")[::30]:
        options = ["--flink", row["flink"], "--role", row["role"], *defines(row["config"])]
        answer = run_json("memory", *options, status=0 if row["ok"] else 1)
        assert {key: answer.get(key) for key in row} == row


def test_each_version_finds_its_own_file(tmp_path):
    missing = [row for row in rows("config-files.jsonl") if "does not exist" in row.get("error", "")]
    assert len(missing) == 2
    for row in missing:
        directory = tmp_path / row["flink"]
        directory.mkdir()
        (directory / row["file_name"]).write_text(row["text"])
        assert "does not read" in run_json("memory", "--flink", row["flink"], "--conf", directory, status=1)["error"]

    (tmp_path / "flink-conf.yaml").write_text(f"{PROCESS}: 2g\n")
    (tmp_path / "config.yaml").write_text(f"{PROCESS}: 3g\n")
    for version, gibibytes in (("1.18", 2), ("1.20", 2), ("2.2", 3)):
        assert run_json("memory", "--flink", version, "--conf", tmp_path)["bytes"]["total_process"] == gibibytes << 30


def test_the_version_is_taken_from_the_installation(tmp_path):
    for name in ("conf", "lib"):
        (tmp_path / name).mkdir()
    (tmp_path / "lib/flink-dist_2.12-1.14.6.jar").touch()
    (tmp_path / "conf/flink-conf.yaml").write_text(f"{PROCESS}: 32g\ns3.secret-key: hunter2\n")
    answer = run_json("memory", "--conf", tmp_path / "conf")
    assert (answer["flink"], answer["bytes"]["network"]) == ("1.14.6", 1 << 30)
    assert answer["config"] == {PROCESS: "32g"}


def test_the_table_says_where_8g_went():
    text = run("memory", "-D", f"{PROCESS}=8g", "-D", "taskmanager.numberOfTaskSlots=4").stdout
    lines = [" ".join(line.split()) for line in text.splitlines()]
    assert "H task heap 3,302 40% the remainder" in lines
    assert "M managed 2,847 35% fraction 0.4 of Flink" in lines
    assert "Each of 4 slots has 826 MiB task heap, 712 MiB managed, 178 MiB network." in lines
    bar = next(line for line in lines if line.startswith("HHH"))
    assert (len(bar), bar.count("H"), bar.count("M")) == (76, 31, 26)
    assert "-Xmx3597035049" in text and "\033" not in text
    assert max(map(len, text.splitlines())) <= 80


def test_derivations_are_named():
    derived = run_json("memory", *defines({PROCESS: "1728m", "taskmanager.memory.network.max": "100m"}))["derived"]
    methods = {part: entry["method"] for part, entry in derived.items()}
    assert methods.items() >= {
        ("total_process", "set"),
        ("jvm_overhead", "clamped-min"),
        ("network", "clamped-max"),
        ("managed", "fraction"),
        ("task_heap", "remainder"),
        ("jvm_metaspace", "default"),
    }


@pytest.mark.parametrize(
    ("site", "size", "container"),
    [
        ({}, "1728m", 2048),
        ({"minimum-allocation-mb": 512}, "1100m", 1536),
        ({"minimum-allocation-mb": 2048, "maximum-allocation-mb": 5000}, "4100m", 5000),
        ({"minimum-allocation-mb": 2048, "increment-allocation-mb": 128, "fair": 1}, "2100m", 2176),
        ({"minimum-allocation-mb": 512, "increment-allocation-mb": 128}, "2100m", 2560),
        ({}, "9g", None),
    ],
)
def test_yarn_rounds_up(tmp_path, site, size, container):
    values = {f"yarn.scheduler.{key}": value for key, value in site.items()}
    if "fair" in site:
        values["yarn.resourcemanager.scheduler.class"] = "org.apache.hadoop.yarn.scheduler.fair.FairScheduler"
    properties = "".join(f"<property><name>{k}</name><value>{v}</value></property>" for k, v in values.items())
    (tmp_path / "yarn-site.xml").write_text(f"<configuration>{properties}</configuration>")
    yarn = run_json("memory", "--yarn-site", tmp_path, f"-D{PROCESS}={size}")["yarn"]
    assert yarn["container"] == (container and container * MIB)


@pytest.mark.parametrize(
    ("role", "flag", "part"),
    [("tm", "--task-heap", "task_heap"), ("tm", "--managed", "managed"), ("jm", "--task-heap", "heap")],
)
def test_the_reverse_answer_is_the_smallest(role, flag, part):
    answer = run_json("memory", "--role", role, flag, "3g")
    size = answer["bytes"]["total_process"]
    ((key, value),) = answer["advice"][0]["set"].items()
    assert run_json("memory", "--role", role, f"-D{key}={value}")["bytes"][part] >= 3 << 30
    assert run_json("memory", "--role", role, f"-D{key}={size - MIB}")["bytes"][part] < 3 << 30


@pytest.mark.parametrize(
    ("config", "why", "change"),
    [
        ({PROCESS: "4096"}, "has no unit", {PROCESS: "4096m"}),
        ({PROCESS: "1.5 GiB"}, "a whole number", {PROCESS: "1536m"}),
        ({PROCESS: '"4g"'}, "no quotes", {PROCESS: "4g"}),
        ({PROCESS: "600m"}, "take 381 MiB", {PROCESS: "982m"}),
        ({}, "no built-in default", {PROCESS: "1728m"}),
        ({PROCESS: "8g", "taskmanager.memory.flink.size": "4g"}, "at most 1,024 MiB", {PROCESS: "5376m"}),
        (
            {PROCESS: "4g", "taskmanager.memory.managed.fraction": "30%"},
            "a fraction",
            {"taskmanager.memory.managed.fraction": "0.3"},
        ),
        (
            {PROCESS: "16g", "taskmanager.memory.jvm-overhead.min": "2g"},
            "above its maximum",
            {"taskmanager.memory.jvm-overhead.max": "2g"},
        ),
    ],
)
def test_a_refusal_is_explained_and_resolved(config, why, change):
    answer = run_json("memory", *defines(config), status=1)
    assert why in answer["explanation"]
    assert (answer["advice"][0]["set"], answer["advice"][0]["unset"]) == (change, [])
    for advice in answer["advice"]:
        run("memory", *defines(follow(config, advice)))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--flink", "latest"], "such as 1.20.1"),
        (["--flink", "1.9.3"], "no memory model"),
        (["--role", "worker"], "taskmanager or jobmanager"),
        (["-D", "size"], "KEY=VALUE"),
        (["--conf", "/nonexistent"], "cannot read"),
        (["--conf", "/dev/zero"], "too large"),
        (["--task-heap", "4096"], "with a unit"),
        (["--managed", "1g", "-Dtaskmanager.memory.managed.fraction=0"], "no process size"),
    ],
)
def test_wrong_usage(arguments, message):
    result = run("memory", *arguments, status=2)
    assert message in result.stderr and not result.stdout


@pytest.mark.parametrize(
    "value, fault",
    [("${node.memory}", "cannot be resolved"), ("2${unit}", "cannot be resolved"), ("lots", "no number")],
)
def test_a_setting_of_yarns_that_cannot_be_read_is_not_taken_for_the_default_in_silence(tmp_path, value, fault):
    keys = [f"yarn.scheduler.{end}-allocation-mb" for end in ("minimum", "maximum")]
    properties = "".join(f"<property><name>{key}</name><value>{value}</value></property>" for key in keys)
    (tmp_path / "yarn-site.xml").write_text(f"<configuration>{properties}</configuration>")
    result = run("memory", "--json", f"-D{PROCESS}=16000m", "--yarn-site", tmp_path)
    assert json.loads(result.stdout)["yarn"]["container"] == 16 << 30
    assert json.loads(result.stdout)["yarn"]["limits_assumed"]
    assert "assumption" in run("memory", f"-D{PROCESS}=16000m", "--yarn-site", tmp_path).stdout
    minimum, maximum = result.stderr.splitlines()
    assert keys[0] in minimum and fault in minimum and "YARN's default is assumed" in minimum
    assert keys[1] in maximum and "no maximum is assumed" in maximum

    report = run_json(
        "check", f"-D{PROCESS}=16000m", "--yarn-site", tmp_path, "--", "flink run-application -t yarn-application a.jar"
    )
    assert sum(gap["source"] == "yarn-site.xml" and fault in gap["reason"] for gap in report["gaps"]) == 2


@pytest.mark.parametrize("maximum, is_known", [("8192", True), ("${node.memory}", False)])
def test_advice_does_not_stop_at_a_maximum_that_cannot_be_read(tmp_path, maximum, is_known):
    folder = tmp_path / "container_1766650000000_0001_01_000002"
    folder.mkdir()
    setting = f"<name>yarn.scheduler.maximum-allocation-mb</name><value>{maximum}</value>"
    (folder / "yarn-site.xml").write_text(f"<configuration><property>{setting}</property></configuration>")
    (folder / "flink-conf.yaml").write_text(f"{PROCESS}: 8g\ntaskmanager.memory.managed.size: 0\n")
    (folder / "launch_container.sh").write_text(
        '#!/bin/bash\nexport A="b"\nexec /bin/bash -c "java org.apache.flink.yarn.YarnTaskExecutorRunner"\n'
    )
    (folder / "taskmanager.log").write_text("java.lang.OutOfMemoryError: Java heap space\n")
    (incident,) = run_json("analyze", folder)["incidents"]
    assert (PROCESS in incident["advice"][0]["set"]) != is_known
