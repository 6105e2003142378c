#include <libgen.h>

#include "agent/commands/commands.h"
#include "agent/preflight/prediction.h"
#include "analyzers/flink/sizing.h"

static void prediction_done(struct prediction *prediction)
{
    preflight_done(&prediction->inputs);
    report_done(&prediction->report);
}

static int read_threshold(const struct cli_arguments *arguments, enum severity *ret, struct error *error)
{
    const char *name = cli_get(arguments, "fail-on");
    for (*ret = 0; *ret < SEVERITY_COUNT; (*ret)++)
        if (str_is_nocase(str_of(name), severity_name(*ret)))
            return 0;
    return name ? error_set(error, -EINVAL, "--fail-on takes info, warning or error, not \"%s\"", name) : 0;
}

static int read_jdk(const struct cli_arguments *arguments, int *ret, struct error *error)
{
    const char *text = cli_get(arguments, "jdk");
    /* A name such as java-11-openjdk is as good as its number. */
    *ret = text ? jdk_release(text + strcspn(text, "0123456789")) : JDK_UNKNOWN;
    return text && *ret < 8 ? error_set(error, -EINVAL, "--jdk takes a version from 8 on, such as 17, not \"%s\"", text)
                            : 0;
}

static int read_command(struct prediction *prediction, const string_list *operands, struct flink_command *ret,
                        struct error *error)
{
    struct arena *arena = &prediction->inputs.arena;
    string_list words = operands->count == 1 ? flink_command_split(arena, str_of(operands->items[0])) : *operands;
    VEC_EACH (word, &words)
        strings_add(arena, &prediction->typed, *word);
    int result = flink_command_read(arena, &words, ret, error);
    /* A variable in a quoted command would pass for a value that Flink refuses. */
    for (size_t i = 0; result == 0 && i < ret->words.count; i++) {
        struct str word = str_of(ret->words.items[i]), flag = str_of(i ? ret->words.items[i - 1] : NULL);
        bool is_size = str_contains(word, "manager.memory.") || str_ends(flag, "jm") || str_ends(flag, "tm") ||
                       str_is(flag, "-ys") || str_is(flag, "-p") || str_contains(word, "numberOfTaskSlots");
        if (!is_size || !str_contains(word, "$"))
            continue;
        /* The value is not shown: a job's own -p may be its password. */
        struct str name = flag;
        if (str_contains(word, "manager."))
            (void)str_cut(word, "=", &name, NULL);
        return error_set(error, -EINVAL,
                         "the value of %.*s holds a shell variable: let your shell expand it, or write its value",
                         STR_ARG(name));
    }
    return result;
}

/* Where the command itself would look. */
static const char *find_conf(struct arena *arena, const struct cli_arguments *arguments,
                             const struct flink_command *command)
{
    const char *conf = cli_get(arguments, "conf");
    conf = conf ? conf : pairs_get(&command->environment, "FLINK_CONF_DIR");
    conf = conf ? conf : getenv("FLINK_CONF_DIR");
    if (conf && conf[0])
        return conf;
    if (!command->program || !strchr(command->program, '/') || access(command->program, X_OK) < 0)
        return NULL;
    conf = arena_printf(arena, "%s/../conf", dirname(arena_strdup(arena, command->program)));
    return access(conf, F_OK) == 0 ? conf : NULL;
}

static void report_file(struct prediction *prediction)
{
    const struct preflight *inputs = &prediction->inputs;
    struct report *report = &prediction->report;
    if (inputs->refusal) {
        (void)report_add_finding(report, NULL, "config-refused", SEVERITY_ERROR, "%s", inputs->refusal);
        prediction->refused = true;
    }
    if (inputs->shadow) {
        struct finding *finding =
            report_add_finding(report, NULL, "ignored-option", SEVERITY_WARNING,
                               "Flink does not read %s at all, because %s exists.", FLINK_YAML_FILE, inputs->shadow);
        statement_advise(report, &finding->statement, "Keep only one of the two files.");
    }
}

static void add_gap(struct report *report, const char *source, const char *reason)
{
    *VEC_PUSH(&report->arena, &report->gaps) = (struct gap){source, reason};
}

/* With no file to read, the lack of a size proves nothing. */
static void assume_shipped_sizes(struct prediction *prediction)
{
    struct preflight *inputs = &prediction->inputs;
    add_gap(&prediction->report, "Flink's configuration file",
            "none was given with --conf, so sizes that the command leaves open are those that Flink ships");
    for (enum flink_role role = 0; role < FLINK_ROLE_COUNT; role++) {
        struct flink_memory memory;
        if (!flink_memory_derive(inputs->version, role, &inputs->config, &memory) && memory.refusal == FLINK_NO_TOTAL)
            flink_config_set(&inputs->config, flink_process_key(inputs->version, role), flink_shipped_size(role),
                             "assumed", 0);
    }
}

static void add_container(struct prediction *prediction, const struct flink_launch *launch)
{
    const char *role = flink_role_name(launch->memory.role);
    struct container_report *entry = report_container(&prediction->report, role);
    entry->container = NULL; /* the role only told the two entries apart */
    entry->framework = "flink";
    entry->role = role;
    entry->mode = prediction->submission.mode;
    entry->flink_version = arena_strdup(&prediction->report.arena, flink_version_text(prediction->inputs.version).text);
    entry->limit = launch->container;
    entry->limit_source = launch->container < 0 ? NULL : "yarn-site.xml";
    memcpy(entry->expected, launch->memory.bytes, sizeof(entry->expected));
    entry->expected_jvm = launch->memory.jvm;
    entry->jvm = jvm_flags_limits(&launch->flags);
}

static void predict(struct prediction *prediction, int jdk)
{
    struct preflight *inputs = &prediction->inputs;
    const struct flink_submission *submission = &prediction->submission;
    if (!inputs->file)
        assume_shipped_sizes(prediction);
    const struct flink_subject subject = {
        .version = inputs->version,
        .config = &inputs->config,
        .yarn = inputs->has_yarn && submission->on_yarn ? &inputs->yarn : NULL,
        .jdk = jdk,
        .mode = submission->mode,
        .application_command = submission->application_command,
        .joins_cluster = !submission->starts_cluster,
    };
    prediction->refused = flink_check_config(&subject, &prediction->report) || submission->refused;
    for (enum flink_role role = 0; role < FLINK_ROLE_COUNT; role++) {
        prediction->launched[role] = flink_launch_predict(&inputs->arena, &subject, role, &prediction->launches[role]);
        if (prediction->launched[role])
            add_container(prediction, &prediction->launches[role]);
    }
    if (submission->on_yarn && !inputs->has_yarn)
        add_gap(&prediction->report, "yarn-site.xml",
                "without --yarn-site, YARN's maximum and virtual-memory check are unknown");
    VEC_EACH (gap, &inputs->yarn_gaps)
        add_gap(&prediction->report, "yarn-site.xml", *gap);
    if (jdk == JDK_UNKNOWN)
        add_gap(&prediction->report, "the JDK", "without --jdk, only flags that every JDK rejects are found");
}

static int read_inputs(struct prediction *prediction, const struct cli_arguments *arguments, struct error *error)
{
    struct preflight *inputs = &prediction->inputs;
    struct flink_command command = {0};
    VEC_EACH (option, &arguments->options)
        if (streq(option->key, "define"))
            strings_add(&inputs->arena, &prediction->typed, option->value);
    if (arguments->operands.count > 0 && read_command(prediction, &arguments->operands, &command, error) < 0) {
        const char *first = arguments->operands.items[0];
        if (!command.program && access(first, F_OK) == 0 && (strstr(first, "conf") || str_ends(str_of(first), ".yaml")))
            return error_set(error, -EINVAL, "to check a configuration, write --conf %s", first);
        return -EINVAL;
    }
    const char *conf = find_conf(&inputs->arena, arguments, &command);
    if (!conf && !command.program && !cli_get(arguments, "define"))
        return error_set(error, -EINVAL, "there is nothing to check: give --conf, or a command after --");
    if (preflight_read(inputs, arguments, conf, error) < 0 || preflight_define(inputs, arguments, error) < 0)
        return -EINVAL;

    /* An installation that is not on this machine still tells its version: /opt/flink-1.17.2/bin/flink. */
    struct str path = str_of(command.program);
    while (!flink_version_known(inputs->version) && str_cut(path, "flink-", NULL, &path)) {
        struct flink_version named;
        struct str folder;
        if (str_cut(path, "/", &folder, NULL) && flink_version_parse(folder, &named) && flink_has_model(named) && !conf)
            inputs->version = named;
    }

    report_file(prediction);
    prediction->submission = command.program
                                 ? flink_command_apply(&command, inputs->version, &inputs->config, &prediction->report)
                                 : flink_submission_of(&inputs->config);
    return 0;
}

/* The usual way to copy a change, -Dkey=value, is the very flag that such a command ignores. */
static void advise_yarn_properties(struct report *report, bool is_text)
{
    VEC_EACH (finding, &report->findings) {
        VEC_EACH (advice, &(*finding)->statement.advice) {
            if (advice->set.count == 0)
                continue;
            advice->text = arena_printf(&report->arena, "%s This command takes options as -yD KEY=VALUE, not as -D.",
                                        advice->text);
            if (is_text && strstr(advice->text, advice->set.items[0].key))
                advice->set.count = 0;
        }
    }
}

static int run(const struct cli_arguments *arguments)
{
    AUTO(prediction_done) struct prediction prediction = {0};
    enum severity threshold;
    int jdk;
    struct error error;
    if (read_threshold(arguments, &threshold, &error) < 0 || read_jdk(arguments, &jdk, &error) < 0 ||
        read_inputs(&prediction, arguments, &error) < 0) {
        prediction_redact_error(&prediction, &error);
        log_error("%s", error.message);
        return EXIT_USAGE;
    }
    if (!prediction.inputs.refusal)
        predict(&prediction, jdk);
    if (prediction.submission.takes_yarn_properties)
        advise_yarn_properties(&prediction.report, !cli_get(arguments, "json"));
    prediction_redact(&prediction);

    AUTO_BUF out = {0};
    if (cli_get(arguments, "json"))
        prediction_to_json(&prediction, &out);
    else
        prediction_to_text(&prediction, cli_colour(), cli_get(arguments, "verbose"), &out);

    bool fails = prediction.refused;
    VEC_EACH (finding, &prediction.report.findings)
        fails |= (*finding)->severity >= threshold;
    int status = cli_print(&out);
    return status || !fails ? status : EXIT_REFUSED;
}

const struct command check_command = {
    .name = "check",
    .summary = "Show what a Flink configuration and command would really start",
    .usage = "[OPTION]... [-- COMMAND...]",
    .description =
        "Shows the mode, each setting with its origin, both roles' memory and JVM flags, and what is wrong "
        "with them. COMMAND is `flink run`, `flink run-application` or `yarn-session.sh`, as separate words or "
        "in quotes; it is never run. The exit status is 1 if Flink, the JVM or YARN would refuse.",
    .options =
        (const struct cli_option[]){
            {"flink", 0, "VERSION", "From 1.10 to 2.2; by default the one beside --conf, or 1.20"},
            {"conf", 0, "PATH",
             "Flink's conf directory or file; by default $FLINK_CONF_DIR, or the one beside COMMAND"},
            {"define", 'D', "KEY=VALUE", "Set a Flink option, as if in the file"},
            {"yarn-site", 0, "PATH", "yarn-site.xml or its directory"},
            {"jdk", 0, "VERSION", "The containers' Java, such as 8 or 17"},
            {"fail-on", 0, "SEVERITY", "Also exit with 1 on a finding this severe: info, warning or error"},
            {"verbose", 'v', NULL, "Show long values and every JVM flag in full"},
            {"json", 0, NULL, "Print the report as JSON"},
            {0},
        },
    .examples = "killwatch check --conf /opt/flink/conf\n"
                "killwatch check --flink 1.20 -- flink run -m yarn-cluster -ytm 4g job.jar\n"
                "killwatch check --jdk 17 --yarn-site /etc/hadoop/conf --fail-on warning \\\n"
                "    -- /opt/flink/bin/yarn-session.sh -tm 8g -s 4\n",
    .max_operands = SIZE_MAX,
    .run = run,
};
