/* Clients and daemons run out of memory too, and no container's size helps them. */
#include "analyzers/cause/inquiry.h"

enum { MARKS_MAX = 5 };

static const struct outsider {
    const char *name, *options;
    const char *file;             /* part of its log's usual name */
    const char *marks[MARKS_MAX]; /* loggers and frames of its own */
} OUTSIDERS[] = {
    {"the NodeManager",
     "YARN_NODEMANAGER_OPTS in yarn-env.sh",
     "-nodemanager-",
     {"yarn.server.nodemanager.", "NodeManager:"}},
    {"the ResourceManager",
     "YARN_RESOURCEMANAGER_OPTS in yarn-env.sh",
     "-resourcemanager-",
     {"yarn.server.resourcemanager."}},
    {"an HDFS daemon", "HDFS_NAMENODE_OPTS or HDFS_DATANODE_OPTS in hadoop-env.sh", NULL, {"hadoop.hdfs.server."}},
    {"Flink's client",
     "env.java.opts.client, or with JVM_ARGS for one command",
     "-client-",
     {"CliFrontend", "FlinkYarnSessionCli", "table.client.SqlClient", "The program finished with the following"}},
    {"spark-submit, which is the driver in client mode",
     "--driver-memory and --driver-java-options",
     NULL,
     {"deploy.SparkSubmit"}},
    {"Hadoop's or Hive's client", "HADOOP_CLIENT_OPTS", NULL, {"hadoop.util.RunJar", "hive.cli.CliDriver"}},
};

/* Any of these shows that the outsider only repeats what a container threw. */
static const char *const RELAYS[] = {
    "JobExecutionException",
    "Job failed",
    "JobInitializationException",
    "on server side",
    "RestClientException",
    "SerializedThrowable",
    "iagnostics",
    "container_",
    "taskmanager.Task",
    "stage failure",
    "Lost task",
    "attempt_",
    "Vertex failed",
    "Last 4096 bytes",
    "RemoteException",
    "Diagnostic Messages",
    "Status : FAILED",
    "runtime.tasks.",
};

struct record_text {
    const struct log_line *first, *end;
};

static struct record_text record_of(const struct clue *clue)
{
    const struct excerpt *excerpt = clue->log->excerpt;
    struct record_text record = {clue->line, clue->line + 1};
    while (record.first > excerpt->lines.items && record.first->continues &&
           clue->line - record.first < RECORD_LINES_MAX)
        record.first--;
    while (record.end < excerpt->lines.items + excerpt->lines.count && record.end->continues &&
           record.end - clue->line < RECORD_LINES_MAX)
        record.end++;
    return record;
}

static bool holds_any(struct record_text record, const char *const *texts, size_t count)
{
    for (const struct log_line *line = record.first; line < record.end; line++)
        for (size_t i = 0; i < count && texts[i]; i++)
            if (strstr(line->text, texts[i]))
                return true;
    return false;
}

static const struct outsider *outsider_of(const struct clue *clue)
{
    struct record_text record = record_of(clue);
    if (holds_any(record, RELAYS, COUNT_OF(RELAYS)))
        return NULL;
    const char *path = clue->log->excerpt->file ?: "", *name = strrchr(path, '/') ?: path;
    for (size_t i = 0; i < COUNT_OF(OUTSIDERS); i++)
        if (holds_any(record, OUTSIDERS[i].marks, MARKS_MAX) || (OUTSIDERS[i].file && strstr(name, OUTSIDERS[i].file)))
            return &OUTSIDERS[i];
    return NULL;
}

bool outsider_describe(const struct failure *failure, struct report *report, struct incident *incident)
{
    static const char *const flags[CAUSE_COUNT] = {
        [CAUSE_JVM_HEAP_OOM] = "-Xmx",
        [CAUSE_JVM_METASPACE_OOM] = "-XX:MaxMetaspaceSize",
        [CAUSE_JVM_DIRECT_OOM] = "-XX:MaxDirectMemorySize",
    };
    const struct clue *best = failure->best;
    if (!flags[best->cause] || failure->party->container || best->scene || !best->signature || best->signature->advice)
        return false;
    const struct outsider *outsider = outsider_of(best);
    if (!outsider)
        return false;
    incident_explain(report, incident, "The JVM that ran out is no container's: it is %s.", outsider->name);
    statement_advise(report, &incident->statement,
                     "Raise its %s with %s. The memory options of containers do not apply to it.", flags[best->cause],
                     outsider->options);
    incident->missing.count = 0;
    return true;
}
