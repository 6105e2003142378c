#include "analyzers/profile/profile.h"

#include <ctype.h>

#include "analyzers/profile/flink_launch.h"
#include "common/yarn_id.h"

void profiles_done(struct profiles *profiles)
{
    VEC_EACH (config, &profiles->configs)
        flink_config_done(*config);
    map_done(&profiles->by_container);
    map_done(&profiles->by_file);
    map_done(&profiles->applications);
    map_done(&profiles->file_frameworks);
    arena_done(&profiles->arena);
    *profiles = (struct profiles){0};
}

static struct trace *trace_named(struct profiles *profiles, const char *container)
{
    if (container)
        return trace_of_container(profiles, str_of(container));
    struct trace *trace = map_get(&profiles->by_file, STR(""));
    return trace ? trace : trace_new_nameless(profiles, NULL);
}

static void read_observation(struct profiles *profiles, const struct observation *observation)
{
    struct trace *trace = trace_named(profiles, observation->container);
    struct profile *profile = &trace->profile;
    profile->observation = observation;
    profile->job = observation->job;
    if (observation->java_version)
        profile->java_version = observation->java_version;
    if (observation->environment.count)
        profile->environment = observation->environment;
    if (!flink_version_known(profile->version))
        (void)flink_version_of_jar(str_of(observation->flink_jar), &profile->version);
    trace_offer_command(trace, COMMAND_OBSERVED, observation->argv, (struct citation){0});
    trace_offer_limit(trace, LIMIT_OBSERVED, observation->limit, observation->limit_source);
    VEC_EACH (snapshot, &observation->snapshots)
        if (snapshot->libraries & (LIBRARY_ROCKSDB | LIBRARY_FORST))
            profile->backend = BACKEND_NATIVE;
}

/* A node's files may lack the ResourceManager's settings, so only what they state is believed. */
static void read_hadoop_config(struct profiles *profiles, const struct evidence *evidence)
{
    pair_list site = {0};
    VEC_EACH (document, &evidence->documents) {
        struct str rest = str_of(document->text), line, name, value;
        while (document->kind == DOCUMENT_HADOOP_CONFIG && str_next_line(&rest, &line))
            for (const char *const *key = yarn_limit_keys; *key && str_cut(line, "=", &name, &value); key++)
                if (str_is(name, *key) && !yarn_setting_fault(*key, value))
                    *VEC_PUSH(&profiles->arena, &site) = (struct pair){*key, arena_str(&profiles->arena, value)};
    }
    profiles->yarn = yarn_limits_of(&site);
    profiles->knows_rounding = pairs_get(&site, "yarn.scheduler.minimum-allocation-mb") != NULL;
    if (pairs_get(&site, "yarn.scheduler.maximum-allocation-mb"))
        profiles->maximum = profiles->yarn.maximum;
}

static void read_document(struct profiles *profiles, const struct document *document)
{
    if (document->kind == DOCUMENT_LAUNCH_SCRIPT) {
        traces_read_script(profiles, document);
    } else if (document->kind == DOCUMENT_JVM_OPTIONS) {
        *VEC_PUSH(&profiles->arena, &trace_named(profiles, document->container)->files) =
            (struct pair){document->name, document->text};
    } else if (document->kind == DOCUMENT_FLINK_CONFIG) {
        struct trace *trace = trace_named(profiles, document->container);
        /* Up to 1.20, Flink reads the old file if there are both. */
        if (!trace->config_file || str_ends(str_of(document->name), FLINK_LEGACY_FILE))
            trace->config_file = document;
    }
}

static void recognize_by_flags(struct trace *trace)
{
    struct profile *profile = &trace->profile;
    struct str log_file = str_of(jvm_flags_property(profile->flags, "log.file"));
    if (!trace_recognize(trace, str_of(profile->flags->main_class)) && profile->duty == DUTY_UNKNOWN &&
        (str_ends(log_file, "/taskmanager.log") || str_ends(log_file, "/jobmanager.log"))) {
        profile->framework = FRAMEWORK_FLINK;
        profile->duty = str_ends(log_file, "/taskmanager.log") ? DUTY_WORKER : DUTY_MASTER;
    }
    VEC_EACH (argument, &profile->flags->arguments)
        if (profile->framework == FRAMEWORK_MAPREDUCE && str_starts(str_of(*argument), "attempt_") &&
            str_contains(str_of(*argument), "_r_"))
            profile->duty = DUTY_REDUCER;
    VEC_EACH (option, &profile->flags->options) {
        struct str path = str_of(option->text), entry;
        while (str_starts(str_of(option->text), "-c") && !flink_version_known(profile->version) &&
               str_next_field(&path, ':', &entry))
            (void)flink_version_of_jar(entry, &profile->version);
    }
}

static void read_flags(struct profiles *profiles, struct trace *trace)
{
    struct profile *profile = &trace->profile;
    bool is_expanded = trace->command_rank == COMMAND_STARTUP || trace->command_rank == COMMAND_CUT_STARTUP ||
                       trace->command_rank == COMMAND_CRASH_FILE;
    struct jvm_command command = {
        .argv = trace->argv,
        .environment = is_expanded ? (pair_list){0} : profile->environment,
        .files = trace->files,
        .jdk = jdk_release(profile->java_version),
    };
    struct jvm_flags *flags = ARENA_NEW(&profiles->arena, struct jvm_flags);
    jvm_flags_read(&profiles->arena, &command, flags);
    struct str last = str_of(command.argv.items[command.argv.count - 1]);
    bool ends_in_unit = last.length > 1 && isdigit((unsigned char)last.data[last.length - 2]) &&
                        strchr("kKmMgG", last.data[last.length - 1]);
    if (!flags->main_class && !flags->jar && !is_expanded && trace->command_rank != COMMAND_OBSERVED && !ends_in_unit) {
        command.argv.count--; /* the text was cut short, perhaps inside its last word */
        jvm_flags_read(&profiles->arena, &command, flags);
    }
    profile->flags = flags;
    profile->flags_expanded = is_expanded;
    recognize_by_flags(trace);
}

/* What a container knows by itself, which it shares with its application. */
static void resolve_own(struct profiles *profiles, struct trace *trace, struct report *report)
{
    struct profile *profile = &trace->profile;
    if (trace->command_rank != COMMAND_NONE)
        read_flags(profiles, trace);
    profile->config = flink_launch_own_config(profiles, trace, report);
    profile->config_is_file = profile->config && profile->config != trace->logged_config;
    if (profile->config && !profile->container && !profile->observation) {
        /* Perhaps the client's, which lacks the -D options: it counts only where it explains a launch. */
        if (!profiles->loose_config || profile->config_is_file)
            profiles->loose_config = profile->config;
        if (!profile->framework)
            profile->config = NULL;
    }
    if (profile->config && !profile->framework)
        profile->framework = FRAMEWORK_FLINK;
    if (!trace->application || !profile->framework)
        return;

    struct kinship *kinship = kinship_of(profiles, trace->application);
    kinship->framework = profile->framework;
    if (profile->mode)
        kinship->mode = profile->mode;
    if (flink_version_known(profile->version))
        kinship->version = profile->version;
    if (profile->config && (!kinship->config || profile->config->settings.count > kinship->config->settings.count))
        kinship->config = profile->config;
    kinship->backend = MAX(kinship->backend, profile->backend);
}

static void resolve_shared(struct profiles *profiles, struct trace *trace)
{
    struct profile *profile = &trace->profile;
    const struct kinship *kinship = map_get(&profiles->applications, str_of(trace->application));
    if (kinship) {
        profile->framework = profile->framework ? profile->framework : kinship->framework;
        profile->mode = profile->mode ? profile->mode : kinship->mode;
        profile->version = flink_version_known(profile->version) ? profile->version : kinship->version;
        profile->config = profile->config ? profile->config : kinship->config;
        profile->backend = MAX(profile->backend, kinship->backend);
    }
    if (profile->framework != FRAMEWORK_FLINK)
        return;
    flink_launch_resolve(profiles, trace);
    if (!profile->memory || profile->overhead_assumed || !profile->container)
        return;

    int64_t request = yarn_request(profile->memory), granted = yarn_grant(&profiles->yarn, request);
    const int64_t rounding = GIB / 20;
    if (trace->limit_rank == LIMIT_ROUNDED && llabs(request - profile->limit) <= rounding) {
        profile->limit = request;
    } else if (trace->limit_rank == LIMIT_NONE && profiles->knows_rounding && granted > 0) {
        profile->limit = granted;
        profile->limit_source = "an estimate from Flink's and YARN's configuration";
    }
}

static void fill(struct arena *arena, const char **field, const char *value)
{
    if (!*field)
        *field = arena_strdup(arena, value);
}

/* The JVM rounds its heap up. Only a live one's mappings need that figure: a reader looks for the one in the flag. */
static struct jvm_limits limits_to_show(const struct profile *profile)
{
    struct jvm_limits limits = jvm_flags_limits(profile->flags);
    const struct jvm_mention *heap = jvm_value_in_force(&profile->flags->values[JVM_MAX_HEAP]);
    if (heap && !profile->observation)
        limits.max_heap = heap->bytes;
    return limits;
}

void profile_publish(const struct profile *profile, struct report *report)
{
    static const char *const frameworks[] = {NULL, "flink", "spark", "mapreduce", "tez"};
    struct arena *arena = &report->arena;
    struct container_report *entry = report_container(report, profile->container);
    bool is_flink = profile->framework == FRAMEWORK_FLINK;
    fill(arena, &entry->framework, frameworks[profile->framework]);
    fill(arena, &entry->role, is_flink && profile->duty ? flink_role_name(profile_role(profile)) : NULL);
    fill(arena, &entry->mode, profile->mode);
    fill(arena, &entry->java_version, profile->java_version);
    if (flink_version_known(profile->version))
        fill(arena, &entry->flink_version, flink_version_text(profile->version).text);
    fill(arena, &entry->job.user, profile->job.user);
    fill(arena, &entry->job.name, profile->job.name);
    fill(arena, &entry->job.queue, profile->job.queue);
    if (entry->limit == UNKNOWN_SIZE && profile->limit > 0) {
        entry->limit = profile->limit;
        fill(arena, &entry->limit_source, profile->limit_source);
    }
    if (profile->flags)
        entry->jvm = limits_to_show(profile);
    if (profile->memory) {
        memcpy(entry->expected, profile->memory->bytes, sizeof(entry->expected));
        entry->expected_jvm = profile->memory->jvm;
        if (profile->overhead_assumed)
            entry->expected[FLINK_JVM_OVERHEAD] = entry->expected[FLINK_TOTAL_PROCESS] = UNKNOWN_SIZE;
    }
}

/* The report has room for one JVM with no id: the observed one, else the last worker, else the last of any. */
static int nameless_rank(const struct profile *profile)
{
    return profile->observation ? 3 : profile->duty == DUTY_WORKER ? 2 : 1;
}

void profile_pass(const struct evidence *evidence, struct profiles *profiles, struct report *report)
{
    read_hadoop_config(profiles, evidence);
    VEC_EACH (document, &evidence->documents)
        read_document(profiles, document);
    VEC_EACH (excerpt, &evidence->excerpts)
        traces_read_excerpt(profiles, *excerpt);
    VEC_EACH (observation, &evidence->observations)
        read_observation(profiles, *observation);
    VEC_EACH (profile, &profiles->all)
        resolve_own(profiles, trace_of(*profile), report);

    const struct profile *nameless = NULL;
    VEC_EACH (each, &profiles->all) {
        struct profile *profile = *each;
        resolve_shared(profiles, trace_of(profile));
        if (!profile->flags && !profile->observation && !profile->duty)
            continue;
        if (profile->container)
            profile_publish(profile, report);
        else if (!nameless || nameless_rank(profile) >= nameless_rank(nameless))
            nameless = profile;
    }
    if (nameless)
        profile_publish(nameless, report);
}

void profile_entries(const struct evidence *evidence, struct report *report)
{
    AUTO_PROFILES profiles = {0};
    profile_pass(evidence, &profiles, report);
}

/* With no launch to go by: the ApplicationMaster is nearly always the first container of its attempt. */
static enum duty guess_duty(const struct statement *statement, enum framework framework)
{
    if (framework == FRAMEWORK_MAPREDUCE) {
        VEC_EACH (citation, &statement->evidence)
            if (str_contains(str_of(citation->text), "attempt_") && str_contains(str_of(citation->text), "_r_"))
                return DUTY_REDUCER;
    }
    if (!statement->container) {
        VEC_EACH (citation, &statement->evidence)
            if (str_contains(str_of(citation->text), "taskmanager.Task") ||
                strcasestr(citation->file ?: "", "taskmanager"))
                return DUTY_WORKER;
        return DUTY_UNKNOWN;
    }
    return yarn_number_of(str_of(statement->container)) == 1 ? DUTY_MASTER : DUTY_WORKER;
}

const struct profile *profile_of(struct profiles *profiles, const struct statement *statement)
{
    struct str file = str_of(statement->evidence.count ? statement->evidence.items[0].file : NULL);
    struct trace *known = statement->container ? map_get(&profiles->by_container, str_of(statement->container))
                                               : map_get(&profiles->by_file, file);
    if (!statement->container && !known)
        known = map_get(&profiles->by_file, STR(""));
    /* A master's log repeats its workers' failures, so without an id it cannot be told whose this is. */
    bool may_be_anothers =
        known && !statement->container && known->profile.duty == DUTY_MASTER && !known->profile.observation;
    if (known && !may_be_anothers && (known->profile.duty || known->profile.flags))
        return &known->profile;

    struct trace *guess = ARENA_NEW(&profiles->arena, struct trace);
    if (known && !may_be_anothers)
        *guess = *known;
    struct profile *profile = &guess->profile;
    const struct kinship *kinship = map_get(&profiles->applications, str_of(statement->application));
    const enum framework *of_file = map_get(&profiles->file_frameworks, file);
    profile->container = statement->container;
    guess->application = statement->application;
    if (!profile->framework)
        profile->framework = kinship && kinship->framework ? kinship->framework
                             : of_file                     ? *of_file
                                                           : FRAMEWORK_UNKNOWN;
    profile->duty = guess_duty(statement, profile->framework);
    resolve_shared(profiles, guess);
    return profile;
}
