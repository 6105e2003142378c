#include "agent/watch/dossier.h"

#include "agent/watch/heap.h"
#include "agent/watch/merge.h"
#include "collectors/proc/job_file.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/yarn_id.h"
#include "reports/bundle.h"

#define NODE_LINES_MS (30 * MINUTE_MS)
#define KILL_TIME_SLACK_MS (2 * SECOND_MS)
#define FOLDER "containers"
#define EXTENSION ".tar.zst"

enum {
    SETTLE_MS = 450,      /* YARN's SIGKILL and the exit code follow a kill line by 250 ms */
    SETTLE_MOST_MS = 950, /* while lines keep coming */
    UNSAVED_THIN_BYTES = 256 * 1024,
    UNSAVED_MAX_BYTES = 512 * 1024,
    UNSAVED_LOGS_MAX = 2 * EXCERPTS_MAX,
    STORED_MAX_BYTES = 32 * 1024 * 1024,
};

static struct application *application_get(struct dossiers *dossiers, const char *id)
{
    struct application *application = map_get(&dossiers->applications, str_of(id));
    if (!application) {
        application = xcalloc(1, sizeof *application);
        application->id = arena_strdup(&application->arena, id);
        map_put(&dossiers->applications, str_of(id), application);
    }
    return application;
}

struct dossier *dossier_find(const struct dossiers *dossiers, struct str container)
{
    return map_get(&dossiers->containers, container);
}

static struct dossier *dossier_add(struct dossiers *dossiers, struct str container, const struct dossier *content)
{
    struct dossier *dossier = xmalloc(sizeof *dossier);
    *dossier = *content;
    dossier->container = str_dup(container);
    dossier->application = application_get(dossiers, yarn_application_of(container).text);
    map_put(&dossier->application->dossiers, container, dossier);
    map_put(&dossiers->containers, container, dossier);
    return dossier;
}

struct dossier *dossier_get(struct dossiers *dossiers, struct str container)
{
    struct dossier *dossier = dossier_find(dossiers, container);
    if (!dossier)
        dossier = dossier_add(dossiers, container, &(struct dossier){.limit = UNKNOWN_SIZE});
    dossier->active_ms = clock_steady_ms();
    return dossier;
}

static void release_unsaved(struct dossier *dossier)
{
    VEC_EACH (lines, &dossier->lines) {
        free(lines->file);
        free(lines->writer);
        retention_free(lines->retention);
    }
    free(dossier->lines.items);
    memset(&dossier->lines, 0, sizeof dossier->lines);
    evidence_done(&dossier->notes);
    dossier->unsaved = dossier->overflowing = false;
}

static void dossier_free(struct dossiers *dossiers, struct dossier *dossier)
{
    struct application *application = dossier->application;
    (void)map_remove(&application->dossiers, str_of(dossier->container));
    if (application->dossiers.count == 0) {
        (void)map_remove(&dossiers->applications, str_of(application->id));
        map_done(&application->dossiers);
        arena_done(&application->arena);
        free(application);
    }
    release_unsaved(dossier);
    free(dossier->container);
    free(dossier);
}

static char *file_name(const struct dossier *dossier)
{
    return xasprintf("%s" EXTENSION, dossier->container);
}

void dossier_drop(struct dossiers *dossiers, struct dossier *dossier)
{
    AUTO_FREE char *name = file_name(dossier);
    if (dossier->stored)
        (void)unlinkat(dossiers->folder_fd, name, 0);
    monitor_forget(dossiers->monitor, dossier->container);
    (void)map_remove(&dossiers->containers, str_of(dossier->container));
    dossier_free(dossiers, dossier);
}

void dossiers_repack(struct dossiers *dossiers)
{
    struct lifted {
        struct dossier dossier;
        struct job job;
    };
    AUTO(arena_done) struct arena arena = {0};
    size_t count = 0;
    struct lifted *all = arena_alloc(&arena, (dossiers->containers.count + 1) * sizeof *all);
    MAP_EACH (entry, &dossiers->containers) {
        struct dossier *dossier = entry->value;
        struct application *application = dossier->application;
        all[count] = (struct lifted){*dossier, job_copy(&arena, &application->job)};
        all[count++].dossier.container = arena_strdup(&arena, dossier->container);
        /* Its unsaved lines and notes now belong to the copy. */
        *dossier = (struct dossier){.container = dossier->container, .application = application};
        dossier_free(dossiers, dossier);
    }
    map_done(&dossiers->containers);
    map_done(&dossiers->applications);
    heap_consolidate();

    for (const struct lifted *item = all; item < all + count; item++) {
        struct application *application =
            dossier_add(dossiers, str_of(item->dossier.container), &item->dossier)->application;
        if (application->dossiers.count == 1)
            application->job = job_copy(&application->arena, &item->job);
    }
}

int dossiers_open(struct dossiers *dossiers, int state_fd, struct error *error)
{
    dossiers->opened_ms = clock_now_ms();
    dossiers->folder_fd = directory_create(state_fd, FOLDER, 0700);
    AUTO_DIR *directory = dossiers->folder_fd >= 0 ? directory_open(dossiers->folder_fd, ".") : NULL;
    if (!directory)
        return error_set(error, -errno, "cannot use %s/" FOLDER ": %s", dossiers->setup->config.state_dir,
                         strerror(errno));
    for (struct dirent *entry; (entry = directory_next(directory));) {
        struct str container;
        if (str_cut(str_of(entry->d_name), EXTENSION, &container, NULL) && yarn_is_container(container))
            dossier_get(dossiers, container)->stored = true;
        else if (str_ends(str_of(entry->d_name), ".tmp"))
            (void)unlinkat(dossiers->folder_fd, entry->d_name, 0);
    }
    return 0;
}

static void forget_former_pids(struct dossiers *dossiers)
{
    MAP_EACH (entry, &dossiers->former_pids)
        free(entry->value);
    map_done(&dossiers->former_pids);
}

void dossiers_done(struct dossiers *dossiers)
{
    MAP_EACH (entry, &dossiers->containers)
        dossier_free(dossiers, entry->value);
    map_done(&dossiers->containers);
    map_done(&dossiers->applications);
    forget_former_pids(dossiers);
    evidence_done(&dossiers->node);
    close_pointee(&dossiers->folder_fd);
}

static void read_stored(const struct dossiers *dossiers, const struct dossier *dossier, struct evidence *evidence)
{
    if (!dossier->stored)
        return;
    AUTO_FREE char *name = file_name(dossier);
    AUTO_BUF bundle = {0};
    struct error error;
    int r = file_read(dossiers->folder_fd, name, STORED_MAX_BYTES, &bundle);
    if (r < 0)
        error_format(&error, "%s", strerror(-r));
    if (r < 0 || bundle_read(buf_view(&bundle), evidence, &error) < 0)
        evidence_add_gap(evidence, "the agent's state", "earlier evidence was lost: %s", error.message);
}

struct former_holder {
    int64_t gone_ms;
    char container[];
};

static void learn_former_pids(struct dossiers *dossiers, const char *container, const struct observation *observation)
{
    int64_t sampled_ms = 0;
    VEC_EACH (process, &observation->processes)
        sampled_ms = MAX(sampled_ms, process->last_seen_ms);
    VEC_EACH (process, &observation->processes) {
        /* One that was still running may have died at any time until this agent had started. */
        int64_t gone_ms = process->last_seen_ms < sampled_ms ? sampled_ms
                                                             : observation->ended_ms ?: dossiers->opened_ms + MINUTE_MS;
        const struct former_holder *other = map_get(&dossiers->former_pids, MAP_KEY(process->pid));
        if (other && other->gone_ms >= gone_ms)
            continue;
        struct former_holder *holder = xcalloc(1, sizeof *holder + strlen(container) + 1);
        holder->gone_ms = gone_ms;
        memcpy(holder->container, container, strlen(container) + 1);
        free(map_remove(&dossiers->former_pids, MAP_KEY(process->pid)));
        map_put(&dossiers->former_pids, MAP_KEY(process->pid), holder);
    }
}

struct dossier *dossier_of_pid(struct dossiers *dossiers, int64_t pid, int64_t time_ms)
{
    int64_t alive_ms = time_ms - KILL_TIME_SLACK_MS;
    const char *container = monitor_container_of(dossiers->monitor, pid);
    if (container)
        return monitor_gone_ms(dossiers->monitor, pid) < alive_ms ? NULL : dossier_get(dossiers, str_of(container));
    if (!TAKE(dossiers->former_pids_read, true)) {
        MAP_EACH (entry, &dossiers->containers) {
            const struct dossier *dossier = entry->value;
            AUTO_EVIDENCE stored = EVIDENCE_EMPTY;
            if (!dossier->monitored)
                read_stored(dossiers, dossier, &stored);
            VEC_EACH (observation, &stored.observations)
                learn_former_pids(dossiers, dossier->container, *observation);
        }
    }
    const struct former_holder *holder = map_get(&dossiers->former_pids, MAP_KEY(pid));
    return holder && holder->gone_ms >= alive_ms ? dossier_find(dossiers, str_of(holder->container)) : NULL;
}

void dossier_touch(struct dossiers *dossiers, struct dossier *dossier)
{
    dossier->unsaved = true;
    dossier->active_ms = clock_steady_ms();
    if (!dossiers->unsaved_since_ms)
        dossiers->unsaved_since_ms = dossier->active_ms;
}

void dossier_schedule(struct dossiers *dossiers, struct dossier *dossier)
{
    int64_t now_ms = clock_steady_ms();
    if (!dossier->due_ms)
        dossier->first_due_ms = now_ms;
    dossier->due_ms = MAX(MIN(now_ms + SETTLE_MS, dossier->first_due_ms + SETTLE_MOST_MS), dossier->not_before_ms);
    dossiers->next_due_ms = dossiers->next_due_ms ? MIN(dossiers->next_due_ms, dossier->due_ms) : dossier->due_ms;
}

void dossiers_set_job(struct dossiers *dossiers, const char *application_id, const struct job *job)
{
    struct application *application = map_get(&dossiers->applications, str_of(application_id));
    if (!application || application->job.name)
        return;
    AUTO_BUF name = {0};
    redact_text(dossiers->setup->redactor, str_of(job->name), &name);
    application->job = job_copy(&application->arena, &(struct job){job->user, name.data, job->queue});
}

static struct unsaved_lines *lines_of(struct dossier *dossier, const struct tail_log *log)
{
    VEC_EACH (lines, &dossier->lines)
        if (streq(lines->file, log->path))
            return lines;
    struct unsaved_lines *lines = VEC_PUSH(NULL, &dossier->lines);
    *lines = (struct unsaved_lines){xstrdup(log->path), xstrdup(log->container), log->source, retention_new(), false};
    return lines;
}

void dossier_add_line(struct dossiers *dossiers, struct dossier *dossier, const struct tail_log *log,
                      const struct selected_line *line)
{
    struct unsaved_lines *lines = lines_of(dossier, log);
    if (retention_size(lines->retention) > UNSAVED_THIN_BYTES && !TAKE(lines->thinned, true))
        retention_thin(lines->retention);
    /* A job's many logs must not keep out the NodeManager's or the kernel's. */
    bool too_many = log->source == SOURCE_CONTAINER && dossier->lines.count > UNSAVED_LOGS_MAX;
    if (too_many || retention_size(lines->retention) > UNSAVED_MAX_BYTES) {
        /* After one failure it is left to the checkpoint to try again. */
        dossier->overflowing = dossier->overflowing || dossier_flush(dossiers, dossier) < 0;
        if (dossier->overflowing) {
            merge_gap(&dossier->notes,
                      &(struct gap){log->path, "some lines were dropped, as they could not be stored"});
            return;
        }
        lines = lines_of(dossier, log);
    }
    retention_add(lines->retention, line);
    dossier_touch(dossiers, dossier);
}

static void fill_job(struct arena *arena, struct job *job, const struct job *from)
{
    struct job copy = job_copy(arena, from);
    *job = (struct job){job->user ? job->user : copy.user, job->name ? job->name : copy.name,
                        job->queue ? job->queue : copy.queue};
}

/* What the monitor has now replaces what was stored of it, which otherwise tells of a container that has ended. */
static void describe_processes(struct dossiers *dossiers, const struct dossier *dossier, struct evidence *evidence)
{
    struct observation *stored = evidence->observations.count ? evidence->observations.items[0] : NULL;
    struct observation *observation = NULL;
    if (dossier->monitored) {
        evidence->observations.count = evidence->documents.count = 0;
        observation = monitor_describe(dossiers->monitor, dossier->container, evidence);
    } else if (stored) {
        observation = stored;
        if (!stored->ended_ms && stored->timeline.count)
            stored->ended_ms = stored->timeline.items[stored->timeline.count - 1].time_ms;
    }
    const struct job *job = &dossier->application->job;
    if (!observation && !job->name && dossier->limit < 0)
        return;
    observation = observation ? observation : evidence_add_observation(evidence, dossier->container);
    fill_job(&evidence->arena, &observation->job, job);
    if (stored)
        fill_job(&evidence->arena, &observation->job, &stored->job);
    if (observation->limit < 0 && dossier->limit >= 0) {
        observation->limit = dossier->limit;
        observation->limit_source = LIMIT_FROM_REST;
    }
}

void dossier_assemble(struct dossiers *dossiers, struct dossier *dossier, struct evidence *evidence)
{
    read_stored(dossiers, dossier, evidence);
    gap_list stored_gaps = TAKE(evidence->gaps, (gap_list){0});
    describe_processes(dossiers, dossier, evidence);
    VEC_EACH (gap, &stored_gaps)
        merge_gap(evidence, gap);

    /* Stored lines are redacted, so new ones must be too before they are compared. */
    AUTO_EVIDENCE fresh = EVIDENCE_EMPTY;
    VEC_EACH (lines, &dossier->lines) {
        struct excerpt origin = {.file = lines->file, .source = lines->source, .container = lines->writer};
        retention_export(lines->retention, &fresh, evidence_add_excerpt(&fresh, &origin));
    }
    VEC_EACH (gap, &dossier->notes.gaps)
        merge_gap(evidence, gap);
    redact_addition(dossiers->setup->redactor, evidence, &fresh);

    VEC_EACH (excerpt, &fresh.excerpts)
        merge_excerpt(evidence, *excerpt);
    trim_evidence(evidence);
}

static bool has_seen_processes(const struct evidence *evidence)
{
    VEC_EACH (observation, &evidence->observations)
        if ((*observation)->processes.count)
            return true;
    return false;
}

struct gap dossiers_hidden_processes_gap(struct arena *arena)
{
    return (struct gap){"/proc",
                        arena_printf(arena, "other users' processes are hidden, so flags and memory may be missing: %s",
                                     job_file_strerror(-EACCES))};
}

void dossiers_describe_node(const struct dossiers *dossiers, struct evidence *evidence)
{
    const struct setup *setup = dossiers->setup;
    discovery_describe(&setup->discovery, &setup->config, evidence);
    AUTO_EVIDENCE recent = EVIDENCE_EMPTY;
    VEC_EACH (excerpt, &dossiers->node.excerpts) {
        struct excerpt *copy = evidence_add_excerpt(&recent, *excerpt);
        VEC_EACH (line, &(*excerpt)->lines)
            if (llabs(line->time_ms - evidence->collected_ms) < NODE_LINES_MS)
                evidence_add_line(&recent, copy, line);
    }
    redact_evidence(setup->redactor, &recent);
    VEC_EACH (excerpt, &recent.excerpts) {
        struct excerpt *copy = (*excerpt)->lines.count ? evidence_add_excerpt(evidence, *excerpt) : NULL;
        VEC_EACH (line, &(*excerpt)->lines)
            evidence_add_line(evidence, copy, line);
    }
    if (!has_seen_processes(evidence) && monitor_hidden_processes(dossiers->monitor) > 0)
        *VEC_PUSH(&evidence->arena, &evidence->gaps) = dossiers_hidden_processes_gap(&evidence->arena);
    const char *kernel_log = setup->config.kernel_log;
    VEC_EACH (gap, &dossiers->node.gaps) {
        evidence_add_gap(evidence, gap->source, "%s", gap->reason);
        if (kernel_log && str_ends(str_of(gap->source), kernel_log))
            kernel_log = NULL;
    }
    /* A silent kernel log is evidence too. */
    if (kernel_log)
        (void)evidence_add_excerpt(evidence, &(struct excerpt){.file = kernel_log, .source = SOURCE_KERNEL});
}

int dossier_save(struct dossiers *dossiers, struct dossier *dossier, const struct evidence *assembled)
{
    AUTO_BUF bundle = {0};
    AUTO_FREE char *name = file_name(dossier);
    bundle_write(assembled, &bundle);
    int r = file_replace(dossiers->folder_fd, name, buf_view(&bundle), 0600);
    if (r == 0) {
        dossier->stored = true;
        release_unsaved(dossier);
    }
    return r;
}

int dossier_flush(struct dossiers *dossiers, struct dossier *dossier)
{
    AUTO_EVIDENCE evidence = EVIDENCE_EMPTY;
    dossier_assemble(dossiers, dossier, &evidence);
    return dossier_save(dossiers, dossier, &evidence);
}
