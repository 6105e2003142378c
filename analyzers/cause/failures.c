/* Tells a party's failures from its routine ends, and sorts them into episodes. */
#include "analyzers/cause/inquiry.h"

enum { EXIT_SIGKILL = 137, EXIT_SIGTERM = 143, EXIT_STATUS_MODULUS = 256, NO_EXIT_CODE = -1000 };
enum { STOP_LOGS_MAX = 16, RECORD_CLUES_MAX = 16 };
/* A master and its workers get SIGTERM together, and may log it in either order. */
#define SIGNAL_RACE_MS (2 * SECOND_MS)
/* A process that is dying may log for this long after its error. */
#define DYING_MS (10 * SECOND_MS)

static bool is_tentative(const struct clue *clue)
{
    return clue->confidence == CONFIDENCE_HINT || clue->confidence >= CONFIDENCE_LAST_RESORT;
}

static void give_cause(struct clue *clue, enum cause cause, enum confidence confidence, const char *meaning)
{
    clue->has_cause = true;
    clue->cause = cause;
    clue->confidence = confidence;
    clue->meaning = meaning;
}

static void read_exit_code(const struct inquiry *inquiry, struct clue *clue)
{
    if (!str_to_i64(str_of(clue_group(clue, "exit_code")), &clue->exit_code) || clue->exit_code == NO_EXIT_CODE)
        return;
    if (clue->exit_code >= EXIT_STATUS_MODULUS)
        clue->exit_code %= EXIT_STATUS_MODULUS;
    clue->has_exit_code = true;
    const struct topic *topic = knowledge_exit_code(&inquiry->signatures->knowledge, clue->exit_code);
    if (topic && topic->routine && clue->exit_code < 0 && !clue->has_cause)
        clue->fact = FACT_STOP;
}

static bool is_stop(const struct clue *clue)
{
    return clue->fact == FACT_STOP || clue->fact == FACT_KILLING;
}

/* Whether it only says that the container ended, as it would after a request to stop. */
static bool is_bare_end(const struct clue *clue)
{
    return clue->fact == FACT_EXIT || clue->fact == FACT_STATUS || clue->fact == FACT_DIED ||
           clue->fact == FACT_LOST_PEER || (clue->has_cause && clue->cause == CAUSE_UNKNOWN && clue->scene);
}

static bool was_asked_to_stop(const struct party *party, const struct clue *clue, bool in_its_log_only)
{
    VEC_EACH (each, &party->stops) {
        const struct clue *stop = *each;
        if (in_its_log_only && stop->log != clue->log)
            continue;
        int order = clue_order(stop, clue);
        bool completes_stop = clue_group(stop, "done") != NULL;
        if (order < 0 || (is_bare_end(clue) && (order == 0 || stop->record == clue->record || completes_stop)))
            return true;
    }
    return false;
}

static void note_facts(struct inquiry *inquiry, struct party *party)
{
    VEC_EACH (each, &party->clues) {
        struct clue *clue = *each;
        read_exit_code(inquiry, clue);
        size_t stops = party->stops.count;
        if (is_stop(clue) && stops < STOP_LOGS_MAX && (!stops || party->stops.items[stops - 1]->log != clue->log))
            *VEC_PUSH(&inquiry->arena, &party->stops) = clue;
        if (clue->fact == FACT_KILLING && !party->killing)
            party->killing = clue;
        if (clue->fact == FACT_SIGTERM && !party->sigterm)
            party->sigterm = clue;
        if (clue->fact == FACT_LOST_PEER && !party->lost_peer)
            party->lost_peer = clue;
        if (clue->has_cause && clue->cause == CAUSE_HEARTBEAT_TIMEOUT && !party->silence)
            party->silence = clue;
    }
    VEC_EACH (each, &party->clues) {
        const struct clue *clue = *each;
        if (clue->fact == FACT_DIED && (!party->died || party->died->hearsay) && !(clue->hearsay && party->killing) &&
            !was_asked_to_stop(party, clue, !clue->has_cause))
            party->died = clue;
    }
}

static bool follows_shutdown(const struct clue *ending, const struct clue *clue, int64_t lead_ms)
{
    if (!ending)
        return false;
    if (!ending->time_ms || !clue->time_ms)
        return clue_order(ending, clue) < 0;
    int64_t since_ms = clue->time_ms - ending->time_ms;
    return since_ms <= SHUTDOWN_MS && (clue_order(ending, clue) < 0 || (lead_ms && since_ms >= -lead_ms));
}

/* Whatever a process does or fails to do once it is being stopped is part of a routine end. */
static bool is_routine(const struct party *party, const struct clue *clue)
{
    bool bare = is_bare_end(clue);
    bool symptom = clue->cause != CAUSE_TASK_TIMEOUT && cause_depth(clue->cause) < cause_depth(CAUSE_NODE_LOST);
    if (bare && clue->has_exit_code && clue->exit_code < 0 && !symptom)
        return false;
    if (!bare && !symptom)
        return false;
    if (bare && party->died && (party_is_master(party) || !party->died->has_cause))
        return false;
    if (was_asked_to_stop(party, clue, false))
        return true;

    const struct clue *ending = clue->log->ending;
    bool signalled = ending && ending->fact == FACT_SIGTERM;
    if (!clue->scene)
        return signalled && follows_shutdown(ending, clue, 0);
    if (party_is_master(party) || clue->scene->attempt || clue->fact == FACT_JOB_FAILED)
        return false;
    if (clue->after_cancel && clue->cause == CAUSE_UNKNOWN && !clue->has_exit_code)
        return true;
    bool one_writer = clue->writer || !bare || !clue->has_exit_code;
    return (one_writer && follows_shutdown(ending, clue, signalled ? SIGNAL_RACE_MS : 0)) ||
           (party->container && party->application && follows_shutdown(party->application->ending, clue, 0));
}

/* Where the NodeManager saw the end, a job's account of it adds only what the ResourceManager alone knows. */
static bool is_contradicted(const struct party *party, const struct clue *clue)
{
    bool died = party->died && !party->died->hearsay;
    if (!clue->hearsay || (!party->killing && !died) || clue->cause == CAUSE_HEARTBEAT_TIMEOUT)
        return false;
    if (clue->cause == CAUSE_UNKNOWN && !clue->has_exit_code)
        return false;
    return died ||
           (clue->cause != CAUSE_PREEMPTED && clue->cause != CAUSE_NODE_LOST && clue->cause != CAUSE_DISK_FAILURE);
}

static void judge_exit_code(struct inquiry *inquiry, const struct party *party, struct clue *clue)
{
    const struct topic *topic = knowledge_exit_code(&inquiry->signatures->knowledge, clue->exit_code);
    int64_t code = clue->exit_code;
    if (topic && topic->routine)
        return;

    clue->by_exit_code = true;
    if (code == EXIT_SIGKILL || code == EXIT_SIGTERM) {
        /* A master stops a worker that has fallen silent. */
        if (code == EXIT_SIGTERM && !party->died && party->silence && clue_order(party->silence, clue) < 0)
            return;
        /* YARN's final status is negative if it asked for the end. An agent waits for the NodeManager to say. */
        if (party->died || clue->fact == FACT_STATUS || (code == EXIT_SIGKILL && clue_from_user(clue)))
            give_cause(clue, CAUSE_EXTERNAL_KILL, CONFIDENCE_LIKELY,
                       code == EXIT_SIGKILL ? "It got a SIGKILL that YARN did not ask for (exit code 137)."
                                            : "It got a SIGTERM that YARN did not ask for (exit code 143).");
        return;
    }
    const char *meaning = arena_printf(&inquiry->arena, "It ended with exit code %lld.%s%s", (long long)code,
                                       topic ? " " : "", topic ? topic->title : "");
    give_cause(clue, topic ? topic->cause : CAUSE_UNKNOWN,
               code < 0 && !clue->hearsay ? CONFIDENCE_CERTAIN : CONFIDENCE_LIKELY, meaning);
    clue->secondary |= topic && topic->secondary;
}

static bool is_unasked_killing(const struct party *party, const struct clue *clue)
{
    VEC_EACH (stop, &party->stops) {
        if ((*stop)->fact == FACT_STOP && (*stop)->log == clue->log)
            return false;
    }
    return clue->fact == FACT_KILLING;
}

/* Whether the record of a job's failure goes on to say what was thrown, or a task's record has. */
static bool shows_exception(const struct clue *clue)
{
    const struct excerpt *excerpt = clue->log->excerpt;
    const struct log_line *line = clue->line, *end = excerpt->lines.items + excerpt->lines.count;
    if (strstr(line->text, "FetchFailedException"))
        return false;
    if (clue->scene || strstr(line->text + clue->start, "Exception"))
        return true;
    while (++line < end && line->continues && line - clue->line < RECORD_LINES_MAX)
        if (strstr(line->text, "Caused by") ||
            (!strstr(line->text, "JobException") && strstr(line->text, "Exception: ")))
            return true;
    return false;
}

/* A user may put each of the message's sentences on a line of its own. */
static bool leads_to_killing(const struct clue *clue)
{
    enum { SENTENCES = 3 };
    const struct excerpt *excerpt = clue->log->excerpt;
    const struct log_line *end = excerpt->lines.items + excerpt->lines.count;
    for (const struct log_line *line = clue->line; line < end && line - clue->line < SENTENCES; line++)
        if (strstr(line->text, "Killing container") && line->time_ms == clue->time_ms)
            return true;
    return false;
}

/* The end of a kill message, pasted without a start that can be read, tells by its figures which limit was passed. */
static void judge_usage(const struct party *party, struct clue *clue)
{
    if (!clue_from_user(clue) || !leads_to_killing(clue) || clue_size(clue, "limit") < 0)
        return;
    VEC_EACH (earlier, &party->clues) {
        if (*earlier == clue)
            break;
        if ((*earlier)->has_cause || (*earlier)->fact == FACT_USAGE)
            return;
    }
    if (clue_size(clue, "used") >= clue_size(clue, "limit"))
        give_cause(clue, CAUSE_YARN_PMEM_KILL, CONFIDENCE_LIKELY, "YARN killed it with its physical memory used up.");
    else if (clue_size(clue, "virtual_limit") >= 0 &&
             clue_size(clue, "virtual_used") >= clue_size(clue, "virtual_limit"))
        give_cause(clue, CAUSE_YARN_VMEM_KILL, CONFIDENCE_LIKELY, "YARN killed it with its virtual memory used up.");
}

/* The NodeManager's warning names no kind of limit. The physical one is the container's size, and the virtual one
 * larger. */
static void judge_over_limit(const struct party *party, struct clue *clue)
{
    int64_t size = UNKNOWN_SIZE, limit = clue_size(clue, "limit");
    VEC_EACH (each, &party->clues) {
        if ((*each)->cause == CAUSE_YARN_PMEM_KILL || (*each)->cause == CAUSE_YARN_VMEM_KILL ||
            ((*each)->fact == FACT_OVER_LIMIT && *each != clue))
            return;
        if ((*each)->fact == FACT_START)
            size = clue_group(*each, "limit_mib") ? MIN(clue_size(*each, "limit_mib"), INT32_MAX) * MIB
                                                  : MAX(size, clue_size(*each, "limit"));
    }
    if (!clue_from_user(clue) || limit <= 0)
        return;
    if (size > 0 && llabs(limit - size) < size / 10)
        give_cause(clue, CAUSE_YARN_PMEM_KILL, CONFIDENCE_LIKELY, "YARN found it over its physical memory limit.");
    else if (limit % MIB || (size > 0 && limit > size))
        give_cause(clue, CAUSE_YARN_VMEM_KILL, CONFIDENCE_LIKELY, "YARN found it over its virtual memory limit.");
}

/* A task that only lost its input or its peer throws too, and so does the job's main() after it. */
static void excuse_the_job(const struct inquiry *inquiry, struct clue *clue)
{
    if (!clue->has_cause || clue->cause != CAUSE_APPLICATION_ERROR || clue->confidence < CONFIDENCE_FALLBACK)
        return;
    clue->symptom = map_get(&inquiry->symptom_records, MAP_KEY(clue->record));
    if (!clue->symptom && clue->fact == FACT_JOB_FAILED && clue->scene)
        clue->symptom = map_get(&inquiry->symptom_records, MAP_KEY(clue->scene->record));
    if (!clue->symptom)
        return;
    give_cause(clue, CAUSE_UNKNOWN, clue->confidence, clue->symptom->meaning);
    clue->secondary = true;
}

/* Gives a cause to the clues that have one only in the light of the others. */
static void interpret(struct inquiry *inquiry, const struct party *party, struct clue *clue)
{
    bool states_cause = clue->has_cause && clue->cause != CAUSE_UNKNOWN;
    if (clue->has_exit_code && !states_cause && clue->fact != FACT_STOP) {
        judge_exit_code(inquiry, party, clue);
    } else if ((clue == party->died && !clue->has_cause) || (clue->fact == FACT_LOST_PEER && clue_from_user(clue))) {
        give_cause(clue, CAUSE_UNKNOWN, CONFIDENCE_LIKELY, clue->meaning);
    } else if (clue->fact == FACT_JOB_FAILED) {
        if (shows_exception(clue))
            give_cause(clue, CAUSE_APPLICATION_ERROR, CONFIDENCE_FALLBACK, "An exception failed the job for good.");
        else
            give_cause(clue, CAUSE_UNKNOWN, CONFIDENCE_FALLBACK, clue->signature->meaning);
        clue->secondary = true;
    } else if (clue->fact == FACT_USAGE) {
        judge_usage(party, clue);
    } else if (clue->fact == FACT_OVER_LIMIT) {
        judge_over_limit(party, clue);
    } else if (clue->node_trouble && is_unasked_killing(party, clue)) {
        give_cause(clue, clue->node_trouble->cause, CONFIDENCE_LIKELY, clue->node_trouble->meaning);
        clue->node_trouble->explained_a_failure = true;
    }
    excuse_the_job(inquiry, clue);
}

static bool wait_has_ended(const struct clue *clue)
{
    const struct application *application = clue->party->application;
    const struct clue *progress = application ? application->last_progress : clue->log->last_progress;
    return (application && application->success) || clue->log->success || (progress && clue_order(clue, progress) < 0);
}

/* Of a wait that is logged again and again, only the last line counts. */
static void add_waits(struct inquiry *inquiry, const struct party *party, clue_list *counted)
{
    struct wait {
        struct clue *last;
        uint64_t lines;
        int64_t since_ms;
    };
    VEC(struct wait) waits = {0};
    VEC_EACH (each, &party->clues) {
        struct clue *clue = *each;
        if (!clue->has_cause || !clue->signature || !clue->signature->waiting || wait_has_ended(clue))
            continue;
        size_t i = 0;
        while (i < waits.count && waits.items[i].last->signature != clue->signature)
            i++;
        struct wait *wait = i < waits.count ? &waits.items[i] : VEC_PUSH(&inquiry->arena, &waits);
        wait->last = clue;
        wait->since_ms = wait->since_ms ?: clue->time_ms;
        wait->lines += 1 + clue->line->repeats;
    }
    VEC_EACH (wait, &waits) {
        if (wait->lines >= wait->last->signature->waiting ||
            (wait->since_ms && wait->last->time_ms - wait->since_ms >= MINUTE_MS))
            *VEC_PUSH(&inquiry->arena, counted) = wait->last;
    }
}

/* A TaskManager that got SIGTERM and left makes its JobManager ask YARN to stop it, which hides the signal. */
static void notice_early_sigterm(struct inquiry *inquiry, struct party *party, clue_list *counted)
{
    if (!counted->count || !party->sigterm || !party->killing || party->sigterm->time_ms == 0)
        return;
    int64_t lead_ms = party->killing->time_ms - party->sigterm->time_ms;
    if (lead_ms <= 0 || lead_ms > MINUTE_MS)
        return;
    struct clue *clue = ARENA_NEW(&inquiry->arena, struct clue);
    *clue = *party->sigterm;
    give_cause(clue, CAUSE_EXTERNAL_KILL, CONFIDENCE_LIKELY, "It got a SIGTERM before YARN began to stop it.");
    *VEC_PUSH(&inquiry->arena, counted) = clue;
}

/* The clues that show a failure by themselves. */
static clue_list count_clues(struct inquiry *inquiry, struct party *party)
{
    clue_list counted = {0};
    struct clue *job_failure = NULL;
    VEC_EACH (each, &party->clues) {
        struct clue *clue = *each;
        interpret(inquiry, party, clue);
        bool believed = !is_contradicted(party, clue);
        if (clue->has_exit_code && believed && (!party->exit || (clue->exit_code < 0 && party->exit->exit_code >= 0)))
            party->exit = clue;
        if (!clue->has_cause || is_tentative(clue) || (clue->signature && clue->signature->waiting) || !believed ||
            is_routine(party, clue))
            continue;
        if (clue->fact == FACT_JOB_FAILED)
            job_failure = job_failure && clue->cause == CAUSE_UNKNOWN ? job_failure : clue;
        else
            *VEC_PUSH(&inquiry->arena, &counted) = clue;
    }
    notice_early_sigterm(inquiry, party, &counted);
    add_waits(inquiry, party, &counted);

    /* A worker that failed in its own right needs no blame for the job. To an agent, a master that lives on is well. */
    if (job_failure && (job_failure->scene ? counted.count == 0 : clue_from_user(job_failure) || counted.count > 0))
        *VEC_PUSH(&inquiry->arena, &counted) = job_failure;
    VEC_EACH (clue, &counted) {
        map_put(&inquiry->failing_records, MAP_KEY((*clue)->record), *clue);
    }
    return counted;
}

void failure_add_clue(struct inquiry *inquiry, struct failure *failure, struct clue *clue)
{
    *VEC_PUSH(&inquiry->arena, &failure->clues) = clue;
    if (!failure->best || clue_outranks(clue, failure->best))
        failure->best = clue;
    if (clue->time_ms && (!failure->first_ms || !is_zone_shift(failure_distance(failure, clue->time_ms)))) {
        failure->first_ms = failure->first_ms ? MIN(failure->first_ms, clue->time_ms) : clue->time_ms;
        failure->last_ms = MAX(failure->last_ms, clue->time_ms);
    }
}

int64_t failure_distance(const struct failure *failure, int64_t time_ms)
{
    if (!time_ms || !failure->first_ms)
        return 0;
    return time_ms < failure->first_ms ? failure->first_ms - time_ms : MAX(time_ms - failure->last_ms, 0);
}

bool is_zone_shift(int64_t distance_ms)
{
    const int64_t step_ms = 30 * MINUTE_MS, slack_ms = MINUTE_MS;
    return distance_ms >= HOUR_MS - slack_ms && distance_ms <= 14 * HOUR_MS + slack_ms &&
           (distance_ms + slack_ms) % step_ms <= 2 * slack_ms;
}

static bool is_survivable(const struct clue *clue)
{
    if (clue->by_exit_code)
        return false;
    if (clue->oom)
        return clue->oom->name && !clue->oom->group && !streq(clue->oom->name, "java");
    switch (clue->cause) {
    case CAUSE_JVM_HEAP_OOM:
    case CAUSE_JVM_METASPACE_OOM:
    case CAUSE_JVM_DIRECT_OOM:
    case CAUSE_JVM_THREAD_LIMIT:
    case CAUSE_JVM_NATIVE_OOM:
    case CAUSE_FLINK_NETWORK_BUFFERS:
    /* A session's JobManager outlives the jobs that it cannot run. */
    case CAUSE_FLINK_CONFIG_ERROR:
    case CAUSE_ALLOCATION_TOO_LARGE:
    case CAUSE_QUEUE_STARVED:
    case CAUSE_SUBMISSION_ERROR:
    case CAUSE_APPLICATION_ERROR:
        return true;
    default:
        /* What else a user's signature stands for, only the user knows. */
        return clue->signature && clue->signature->from_user;
    }
}

static int by_time(const void *left, const void *right)
{
    const struct clue *a = *(struct clue *const *)left, *b = *(struct clue *const *)right;
    int64_t a_ms = a->time_ms ?: INT64_MAX, b_ms = b->time_ms ?: INT64_MAX;
    if (a_ms != b_ms)
        return a_ms < b_ms ? -1 : 1;
    if (a->record != b->record)
        return a->record < b->record ? -1 : 1;
    return clue_order(a, b);
}

static struct failure *add_failure(struct inquiry *inquiry, struct party *party)
{
    struct failure *failure = ARENA_NEW(&inquiry->arena, struct failure);
    failure->party = party;
    *VEC_PUSH(&inquiry->arena, &inquiry->failures) = failure;
    return failure;
}

/* A second log's first word of the same error is that error, whatever date a collector has put on it. */
static bool retells(const struct failure *failure, const struct clue *clue)
{
    enum { CLUES_MAX = 32 };
    if (clue->cause != failure->best->cause || failure->clues.count > CLUES_MAX)
        return false;
    VEC_EACH (known, &failure->clues) {
        if ((*known)->log == clue->log)
            return false;
    }
    return true;
}

static bool is_same_episode(const struct failure *failure, const struct clue *clue)
{
    int64_t distance_ms = failure_distance(failure, clue->time_ms);
    return distance_ms <= EPISODE_GAP_MS || (clue_from_user(clue) && clue->log != failure->best->log &&
                                             (is_zone_shift(distance_ms) || retells(failure, clue)));
}

/* A record stays together, and may say what ended the process before it says why. */
static bool goes_on(const struct failure *episode, struct clue *const *clue, struct clue *const *end)
{
    for (struct clue *const *each = clue;
         each < end && each - clue < RECORD_CLUES_MAX && (*each)->record == (*clue)->record; each++)
        if (is_same_episode(episode, *each))
            return true;
    return false;
}

static bool is_full_pool(const struct clue *clue)
{
    return clue->confidence == CONFIDENCE_CERTAIN &&
           (clue->cause == CAUSE_JVM_HEAP_OOM || clue->cause == CAUSE_JVM_METASPACE_OOM ||
            clue->cause == CAUSE_JVM_DIRECT_OOM);
}

/* With no id to say that they are one JVM's, two kinds of OutOfMemoryError are one failure only at one moment. */
static bool is_another_error(const struct failure *episode, struct clue *const *clue, struct clue *const *end)
{
    const struct clue *best = episode->best, *last = episode->clues.items[episode->clues.count - 1];
    int64_t time_ms = (*clue)->time_ms;
    if (episode->party->container || !is_full_pool(best) || (*clue)->line == last->line ||
        (time_ms && failure_distance(episode, time_ms) <= DYING_MS))
        return false;
    for (struct clue *const *each = clue; each < end && each - clue < RECORD_CLUES_MAX; each++) {
        if (time_ms ? (*each)->record != (*clue)->record : (*each)->line != (*clue)->line)
            break;
        if (is_full_pool(*each))
            return (*each)->cause != best->cause;
    }
    return false;
}

/* A container may fail many times and live on, but it dies once, however far apart the logs put that. */
static struct failure *sort_into_episodes(struct inquiry *inquiry, struct party *party, clue_list *counted)
{
    qsort(counted->items, counted->count, sizeof(struct clue *), by_time);
    struct failure *episode = NULL;
    struct clue *const *end = counted->items + counted->count;
    bool dead = false;
    VEC_EACH (each, counted) {
        struct clue *clue = *each;
        if (!episode || is_another_error(episode, each, end) || (!dead && !goes_on(episode, each, end)))
            episode = add_failure(inquiry, party);
        failure_add_clue(inquiry, episode, clue);
        bool fatal = !is_survivable(clue);
        episode->fatal |= fatal;
        dead |= fatal && (party->container || clue->scene) && !clue->secondary;
    }
    return episode;
}

static bool is_unexplained(const struct failure *failure)
{
    const struct clue *best = failure->best;
    return best->cause == CAUSE_UNKNOWN || best->cause == CAUSE_FLINK_FATAL_ERROR ||
           best->confidence == CONFIDENCE_FALLBACK || best->cause == CAUSE_LOCALIZATION_FAILURE;
}

static bool precedes_shutdown(const struct clue *ending, const struct clue *clue)
{
    return clue_order(clue, ending) < 0 && !follows_shutdown(ending, clue, SIGNAL_RACE_MS);
}

/* A healthy job logs exceptions too, so these count only in files that a user picked and that show no good end. */
static bool may_stand_alone(const struct inquiry *inquiry, const struct party *party, const struct clue *clue)
{
    const struct log *log = clue->log;
    if (!clue_from_user(clue) || log->success || (party->application && party->application->success))
        return false;
    bool called_failed = clue->fact == FACT_FAILOVER || strstr(clue->line->text, " to FAILED");
    bool went_on = log->last_progress && clue_order(clue, log->last_progress) < 0;
    bool cancelled = log->first_cancel && clue_order(log->first_cancel, clue) < 0;
    if ((went_on || cancelled) && !called_failed)
        return false;
    /* A stop does not undo the failure that came before it, or that it gives as its reason. */
    if (inquiry->is_short && log->ending &&
        (strstr(log->ending->line->text, " FAILED") || (called_failed && precedes_shutdown(log->ending, clue))))
        return true;
    bool picked = inquiry->is_short && !party->stops.count && !party->sigterm &&
                  !(party->application && party->application->ending);
    return (!log->excerpt->container || clue->scene || picked || called_failed) && !log->ending;
}

static bool is_passing(const struct inquiry *inquiry, const struct clue *clue)
{
    return clue->confidence == CONFIDENCE_TRAILING &&
           ((clue->calm && clue->signature->about != ABOUT_WRITER) ||
            map_get(&inquiry->noise_records, MAP_KEY(clue->record)) ||
            (clue->time_ms && clue->log->last_routine_ms - clue->time_ms > DYING_MS));
}

bool failure_may_be_thrown(const struct inquiry *inquiry, const struct failure *failure, const struct clue *trace)
{
    enum { FIRST_SIGNAL_CODE = 129, EXIT_MINUS_ONE = 255 };
    const struct clue *exit = failure->party->exit;
    if (!inquiry->is_short || failure->best->cause != CAUSE_UNKNOWN || trace->cause != CAUSE_APPLICATION_ERROR)
        return false;
    /* The frames under a client's word that the application failed are only the client's own. */
    const struct clue *best = failure->best;
    if (!exit)
        return best->secondary && !best->scene && !best->symptom &&
               (trace->record != best->record || clue_order(trace, best) < 0);
    return exit->exit_code > 0 && (exit->exit_code < FIRST_SIGNAL_CODE || exit->exit_code == EXIT_MINUS_ONE);
}

/* A hint counts in a record that shows a failure, or in an alarming record shortly before a failure with no reason. */
static void weigh_hints(struct inquiry *inquiry, struct party *party, struct failure *last)
{
    bool wants_reason = last && is_unexplained(last);
    size_t task_record = 0;
    VEC_EACH (each, &party->clues) {
        struct clue *clue = *each;
        if (clue->fact == FACT_TASK_FAILED)
            task_record = clue->record;
        if (!clue->has_cause || !is_tentative(clue) || clue->signature->about == ABOUT_NODE ||
            is_routine(party, clue) || is_passing(inquiry, clue))
            continue;
        bool hint = clue->confidence == CONFIDENCE_HINT;
        bool in_failure = hint && map_get(&inquiry->failing_records, MAP_KEY(clue->record));
        bool explains_resort = hint && last && last->last_resort && last->best->record == clue->record;
        /* A mail program may have wrapped Flink's word that a task failed onto a line of its own. */
        bool is_statement = !hint && (!clue->line->continues || clue->signature->about == ABOUT_WRITER ||
                                      strstr(clue->line->text, " to FAILED"));
        bool alarming = !clue->calm || clue->record == task_record || explains_resort || is_statement;
        bool near = last && failure_distance(last, clue->time_ms) <= EPISODE_GAP_MS;
        bool gives_reason = near && wants_reason && (hint || failure_may_be_thrown(inquiry, last, clue));
        if (near && (in_failure || (alarming && (gives_reason || last->last_resort)))) {
            failure_add_clue(inquiry, last, clue);
            last->last_resort &= !in_failure || party->container;
        } else if (!last &&
                   ((in_failure && !party->container) || (alarming && may_stand_alone(inquiry, party, clue)))) {
            last = add_failure(inquiry, party);
            last->last_resort = !in_failure;
            failure_add_clue(inquiry, last, clue);
        }
    }
}

/* A GC log that ends in futile collections is all that some users have. */
static void weigh_thrashing(struct inquiry *inquiry, struct party *party)
{
    if (!party->thrashing || !clue_from_user(party->thrashing) || party->stops.count || party->sigterm)
        return;
    struct clue *clue = ARENA_NEW(&inquiry->arena, struct clue);
    *clue = *party->thrashing;
    give_cause(clue, CAUSE_JVM_HEAP_OOM, CONFIDENCE_LIKELY,
               "The Java heap was full: the GC log ends in full collections that freed almost nothing.");
    struct failure *failure = add_failure(inquiry, party);
    failure->last_resort = true;
    failure_add_clue(inquiry, failure, clue);
}

static bool is_secondary(const struct failure *failure)
{
    enum cause cause = failure->best->cause;
    if (cause != CAUSE_UNKNOWN && cause != CAUSE_APPLICATION_ERROR && cause != CAUSE_FLINK_FATAL_ERROR)
        return failure->best->secondary;
    VEC_EACH (clue, &failure->clues) {
        if ((*clue)->secondary)
            return true;
    }
    return false;
}

void failures_find(struct inquiry *inquiry)
{
    size_t count = inquiry->parties.count;
    struct failure **latest = arena_alloc(&inquiry->arena, (count + 1) * sizeof *latest);
    for (size_t i = 0; i < count; i++) {
        struct party *party = inquiry->parties.items[i];
        note_facts(inquiry, party);
        gc_weigh(party);
        if (!party->container && (party->longest_pause || party->thrashing))
            inquiry->nameless_gc = party;
        clue_list counted = count_clues(inquiry, party);
        if (counted.count)
            latest[i] = sort_into_episodes(inquiry, party, &counted);
    }
    for (size_t i = 0; i < count; i++) {
        weigh_hints(inquiry, inquiry->parties.items[i], latest[i]);
        if (!latest[i])
            weigh_thrashing(inquiry, inquiry->parties.items[i]);
    }
    VEC_EACH (failure, &inquiry->failures) {
        (*failure)->secondary = is_secondary(*failure);
    }
}
