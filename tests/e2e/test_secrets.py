"""One job with a secret in every place, and everything that killwatch then writes. Each secret starts with Zq."""

import re
import subprocess

import pytest
from support import run, wait_for
from support.agent import append, container_id, stamp, task_failure

JOB = container_id(2)
CONFIG = """\
taskmanager.memory.process.size: 1728m
yarn.application.name: orders password=Zqname
containerized.taskmanager.env.AWS_SECRET_ACCESS_KEY: Zqvariable
env.java.opts.taskmanager: '-Xmx3g -Ddb.password=''Zqoption'''
sasl.jaas.config: 'org.apache.kafka.PlainLoginModule required username=''bob'' password=''Zqjaas'';'
db.password: Zq4rom4the4file
"""
ARGUMENTS = ["-Xmx3g", "-Dkey.password=two Zqwords", "org.apache.flink.yarn.YarnTaskExecutorRunner"]
ARGUMENTS += ["--password", "Zq4n4rgument"]


def unpacked(path):
    content = path.read_bytes()
    if path.suffix == ".zst":
        content = subprocess.run(["zstd", "-dc"], input=content, capture_output=True, check=True).stdout
    return content.decode(errors="replace")


def leaks(outputs):
    return {name: found for name, text in outputs.items() if (found := re.findall(r"Zq\w+", text))}


def files_in(directory):
    return {str(path): unpacked(path) for path in directory.rglob("*") if path.is_file()}


@pytest.fixture
def job_log(node):
    (node.work_dir(JOB) / "config.yaml").write_text(CONFIG)
    node.launch(JOB, ["java", "-c", "read line", *ARGUMENTS], executable="/bin/sh", stdin=subprocess.PIPE)
    return node.log_dir(JOB) / "taskmanager.log"


def test_no_output_has_a_secret(node, job_log):
    failure = task_failure() + "Caused by: java.sql.SQLException: neither Zq4rom4the4file nor Zq4n4rgument is right\n"
    shown = node.directory / "shown"
    shown.mkdir()
    with node.agent() as agent:
        wait_for(lambda: "orders" in "".join(map(unpacked, agent.central.glob("nodes/*.json"))), "a heartbeat")
        append(job_log, failure)
        agent.wait_incident(JOB)
        outputs = {"inspect": run("inspect", JOB, "--json", "--local-dirs", node.local_dir).stdout}
        run("collect", JOB, "-o", shown / "collected.tar.zst", *node.flags)
        append(
            node.nm_log,
            f"{stamp()} WARN ContainersMonitorImpl: Container [pid=4100,containerID={JOB}] is running 46137344B beyond "
            "the 'PHYSICAL' memory limit. Current usage: 4.0 GB of 4 GB physical memory used; 5.9 GB of 8.4 GB virtual "
            f"memory used. Killing container.\nDump of the process-tree for {JOB} :\n"
            f"\t|- 4101 4100 4100 4100 (java) 18 1 6194754048 1059840 java {' '.join(ARGUMENTS)}\n",
        )
        node.close()
        bundle = agent.wait_incident(JOB, "yarn-pmem-kill")["bundle"]
    run("analyze", bundle, "--html", shown / "page.html")
    outputs["text"] = run("analyze", "--verbose", bundle).stdout
    outputs["check"] = run("check", "--json", "--conf", node.work_dir(JOB), status=None).stdout
    outputs["fleet"] = run("fleet", "--json", agent.central).stdout
    assert leaks(outputs | files_in(agent.directory) | files_in(shown)) == {}
    assert "AWS_SECRET_ACCESS_KEY" in outputs["check"]
    for kept in ("neither REDACTED nor REDACTED is right", "1059840 java -Xmx3g -Dkey.password=REDACTED org.apache"):
        assert kept in unpacked(bundle)


@pytest.mark.parametrize(
    "line",
    [
        '{"password": "Zqtwo Zqwords"}',
        '{"message": "Calling.", "headers": {"Authorization": "Bearer Zqshort"}}',
        '{"passwords": ["Zqone", "Zqtwo"]}',
        '{"message": "Calling.", "credentials": {"db": "Zqone", "pins": ["Zqtwo Zqwords"]}}',
        pytest.param(f'got "passwords": ["{"x" * 5000}", "Zqlate"]', id="a long list"),
        '[{"key": "db.password", "value": "Zqtwo Zqwords"}]',
        '{"sasl.jaas.config": "a.PlainLoginModule required password=\\"Zqjaas\\";"}',
    ],
)
def test_a_json_line_keeps_the_names_of_its_secrets_when_it_is_decoded(line):
    report = run(
        "analyze", "--json", "-", stdin=f"{line}\njava.lang.OutOfMemoryError: Java heap space\n{line}\n"
    ).stdout
    assert "REDACTED" in report and leaks({"report": report}) == {}


ERROR = "java.lang.OutOfMemoryError: Java heap space"


@pytest.mark.parametrize(
    "text",
    [
        f"java.io.IOException: call failed: token=Zqone,cause={ERROR}",
        f'{{"message": "Fatal.", "authentication": {{"user": "Zqone", "error": "{ERROR}"}}}}',
        f'{ERROR}\nRequest: {{\n  "api_keys": [\n    "Zqone",\n    "Zqtwo"\n  ]\n}}',
        f'{ERROR} {{\n  "credentials": {{\n    "id": "Zqone",\n    "value": "Zqtwo"\n  }}\n}}',
        f'{ERROR} {{\n "secrets" : [ {{\n  "v" : "Zqone"\n }}, {{\n  "v" : "Zqtwo"\n }} ]\n}}',
        f'{{\n  "token": {{\n    "v": "Zqone",\n    "error": "{ERROR}"\n  }}\n}}',
        f"{ERROR} in {{tokens=[Zqone, Zqtwo], x=1}}",
    ],
)
def test_a_secret_goes_and_the_error_beside_it_stays(node, job_log, text):
    append(job_log, f"{stamp()} ERROR org.example.Client [] - It failed.\n{text}\n")
    report = run("analyze", "--json", job_log).stdout
    assert "jvm-heap-oom" in report and "REDACTED" in report
    with node.agent() as agent:
        agent.wait_incident(JOB, "jvm-heap-oom")
    assert leaks({"report": report} | files_in(agent.directory)) == {}


def test_a_key_whose_start_was_stored_before_its_end_was_written(node, job_log):
    with node.agent() as agent:
        append(job_log, task_failure() + "Caused by: java.io.IOException: bad key -----BEGIN PRIVATE KEY-----\n")
        agent.wait_incident(JOB)
        append(job_log, "Zqkey\n-----END PRIVATE KEY-----\n")
        node.barrier(agent)
    written = files_in(agent.directory)
    assert leaks(written) == {} and "-----END PRIVATE KEY" in "".join(written.values())


def test_check_hides_a_secret_in_a_mistyped_option():
    shown = run("check", "--", "flink run -m yarn-cluster -yD s3.secret-key:Zqtypo a job.jar", status=None).stdout
    assert "s3.secret-key:REDACTED" in shown and "Zq" not in shown


@pytest.mark.parametrize(
    "arguments",
    [
        ["--", "flink run -t yarn-per-job job.jar -p 'Zq$ecret'"],
        ["--", "flink run -Denv.java.opts='-Dpassword=Zqa -Dtaskmanager.memory.x=$X' job.jar"],
        ["--", "flink run -Dpassword=Zqa,taskmanager.memory.x=$X job.jar"],
        ["--", """flink run -t yarn-per-job -Denv.java.opts="-Xmx3g -Dpassword='Zqa Zqb'" job.jar"""],
        ["--", "flink run -m yarn-cluster -D 'db.password=Zqa -Zqb Zqc=d' job.jar --password 'Zqe Zqf'"],
        ["--", "yarn-session.sh --stray --password 'Zqa Zqb' -Dtoken='Zqc, Zqd'"],
        ["-D", 'env.java.opts=-Xmx3g -Dpassword="Zqa Zqb"'],
        ["-D", "s3.secret-key:Zqa"],
    ],
)
@pytest.mark.parametrize("form", ["--json", "--verbose"])
def test_check_repeats_no_secret_that_was_typed(form, arguments):
    result = run("check", form, *arguments, status=None)
    shown = result.stdout + result.stderr
    assert "REDACTED" in shown or "shell variable" in shown
    assert leaks({"check": shown}) == {}
