/* Tells each failure as an incident: what happened, the proof, what followed, what is missing and what to do. */
#include "analyzers/cause/inquiry.h"

enum { CITATIONS_MAX = 8, NEIGHBOURS = 3, EVENTS_MAX = 10, DETAILS_MAX = 3 };
#define LONG_PAUSE_MS (5 * SECOND_MS)

struct teller {
    struct inquiry *inquiry;
    struct report *report;
    const struct failure *failure;
    struct incident *incident;
};

void incident_explain(struct report *report, struct incident *incident, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *sentence = arena_vprintf(&report->arena, format, args);
    va_end(args);
    if (!strings_contain(&incident->why, sentence))
        *VEC_PUSH(&report->arena, &incident->why) = sentence;
}

void clue_cite(const struct clue *clue, struct report *report, struct statement *statement)
{
    const struct excerpt *excerpt = clue->log->excerpt;
    const struct log_line *line = clue->line;
    VEC_EACH (cited, &statement->evidence) {
        if (streq(cited->text, line->text))
            return;
    }
    if (statement->evidence.count >= CITATIONS_MAX)
        return;
    struct citation *citation = statement_cite(report, statement, excerpt->file, line->number, line->text);
    if (!clue->signature)
        return;

    const struct log_line *first = line, *end = excerpt->lines.items + excerpt->lines.count;
    while (first > excerpt->lines.items && line - first < NEIGHBOURS && first[-1].number + 1 == first->number)
        first--;
    for (; first < line; first++)
        strings_add(&report->arena, &citation->before, first->text);
    for (const struct log_line *next = line + 1;
         next < end && next - line <= NEIGHBOURS && next[-1].number + 1 == next->number; next++)
        strings_add(&report->arena, &citation->after, next->text);
}

static const char *fill_in(struct arena *arena, const char *template, const pair_list *values)
{
    AUTO_BUF text = {0};
    return template_fill(&text, template, values) ? arena_str(arena, buf_view(&text)) : NULL;
}

static bool add_detail(const struct teller *teller, const struct clue *clue)
{
    const char *template = clue->signature ? clue->signature->detail : NULL;
    const char *detail = template ? fill_in(&teller->inquiry->arena, template, &clue->groups) : NULL;
    if (detail) {
        incident_explain(teller->report, teller->incident, "%s", detail);
        clue_cite(clue, teller->report, &teller->incident->statement);
    }
    return detail != NULL;
}

/* The innermost exception of the record, which is what a person looks for first. */
static void add_root_exception(const struct teller *teller)
{
    enum { LENGTH_MAX = 300 };
    const struct clue *best = teller->failure->best;
    const struct excerpt *excerpt = best->log->excerpt;
    struct clue root = {.log = best->log, .signature = best->signature};
    for (const struct log_line *line = best->line + 1;
         line < excerpt->lines.items + excerpt->lines.count && line->continues && line - best->line < RECORD_LINES_MAX;
         line++)
        if (strstr(line->text, "Caused by: ") || (line == best->line + 1 && strstr(line->text, "Exception")))
            root.line = line;
    if (!root.line)
        return;
    struct str exception = str_of(root.line->text);
    (void)str_cut(exception, "Caused by: ", NULL, &exception);
    AUTO_BUF text = {0};
    text_add_utf8(&text, str_head(str_trim(exception), LENGTH_MAX));
    incident_explain(teller->report, teller->incident, "The innermost exception is %s", buf_text(&text));
    clue_cite(&root, teller->report, &teller->incident->statement);
}

static void add_details(const struct teller *teller)
{
    const struct failure *failure = teller->failure;
    const struct clue *best = failure->best;
    bool told = add_detail(teller, best->symptom ?: best);
    if (best->symptom)
        clue_cite(best->symptom, teller->report, &teller->incident->statement);
    VEC_EACH (clue, &failure->clues) {
        if (!told && (*clue)->cause == best->cause)
            told = add_detail(teller, *clue);
    }
    if (best->node_trouble && best->fact == FACT_KILLING)
        (void)add_detail(teller, best->node_trouble);
    int details = 0;
    if (best->cause == CAUSE_JVM_CRASH || best->cause == CAUSE_ALLOCATION_TOO_LARGE) {
        VEC_EACH (clue, &best->party->clues) {
            if ((*clue)->fact == FACT_DETAIL && details < DETAILS_MAX)
                details += add_detail(teller, *clue);
        }
    }
    if (best->signature && (best->confidence >= CONFIDENCE_FALLBACK || best->cause == CAUSE_FLINK_FATAL_ERROR))
        add_root_exception(teller);
    const struct application *application = failure->party->application;
    if (best->cause == CAUSE_QUEUE_STARVED && application && application->job.queue)
        incident_explain(teller->report, teller->incident, "Its queue is %s.", application->job.queue);
    if (failure->guessed && best->signature && best->signature->about == ABOUT_NODE)
        incident_explain(teller->report, teller->incident, "The node's trouble came at the time that it ended.");
    else if (failure->guessed)
        incident_explain(teller->report, teller->incident,
                         "The line that gives the cause names no container. This is the only one that it fits.");
    if (best->hearsay)
        incident_explain(teller->report, teller->incident,
                         "This is its master's account. The NodeManager's log does not confirm it.");
}

static void add_gc(const struct teller *teller)
{
    const struct party *party = teller->failure->party;
    enum cause cause = teller->incident->cause;
    if (!party->longest_pause && !party->thrashing && teller->inquiry->failures.count == 1)
        party = teller->inquiry->nameless_gc;
    if (!party || (cause != CAUSE_HEARTBEAT_TIMEOUT && cause != CAUSE_JVM_HEAP_OOM && cause != CAUSE_TASK_TIMEOUT))
        return;

    struct statement *statement = &teller->incident->statement;
    bool paused = party->longest_pause && party->longest_pause_ms >= LONG_PAUSE_MS;
    if (paused) {
        int64_t distance_ms = failure_distance(teller->failure, party->longest_pause->time_ms);
        paused = distance_ms <= 2 * EPISODE_GAP_MS || is_zone_shift(distance_ms);
    }
    if (paused) {
        incident_explain(teller->report, teller->incident,
                         "Its GC log shows a pause of %s, in which the JVM could answer nothing.",
                         format_duration(party->longest_pause_ms).text);
        clue_cite(party->longest_pause, teller->report, statement);
    }
    if (party->thrashing) {
        incident_explain(teller->report, teller->incident,
                         "%s full garbage collections in a row freed almost nothing, and left %s of %s in use.",
                         format_count(party->futile_collections).text,
                         format_size(clue_size(party->thrashing, "after")).text,
                         format_size(clue_size(party->thrashing, "capacity")).text);
        clue_cite(party->thrashing, teller->report, statement);
    }
    if ((paused || party->thrashing) && cause != CAUSE_JVM_HEAP_OOM)
        statement_advise(teller->report, statement,
                         "End the long GC pauses: give the heap more room, or keep less on it. A longer time-out only "
                         "hides them.");
}

static const char *event_text(struct arena *arena, const struct clue *clue)
{
    if (clue->has_exit_code && !(clue->has_cause && clue->cause == CAUSE_UNKNOWN && clue->by_exit_code))
        return arena_printf(arena, "It ended with exit code %lld.", (long long)clue->exit_code);
    return clue->fact == FACT_JOB_FAILED ? clue->signature->meaning : clue->meaning;
}

static int by_clue_time(const void *left, const void *right)
{
    const struct clue *a = *(struct clue *const *)left, *b = *(struct clue *const *)right;
    int64_t a_ms = a->time_ms ?: INT64_MAX, b_ms = b->time_ms ?: INT64_MAX;
    if (a_ms != b_ms)
        return a_ms < b_ms ? -1 : 1;
    return a->record != b->record ? (a->record < b->record ? -1 : 1) : clue_order(a, b);
}

typedef VEC(const struct clue *) step_list;

/* One step for each kind of thing that happened to each party. */
static void add_step(const struct teller *teller, step_list *steps, const struct clue *clue)
{
    const struct clue *best = teller->failure->best;
    if (!clue || steps->count == EVENTS_MAX || (clue->party == best->party && clue->line == best->line))
        return;
    VEC_EACH (step, steps) {
        bool same_party = (*step)->party == clue->party || !clue->party->container;
        if (same_party && (streq((*step)->meaning, clue->meaning) || ((*step)->has_exit_code && clue->has_exit_code)))
            return;
    }
    *VEC_PUSH(&teller->inquiry->arena, steps) = clue;
}

static void add_chain(const struct teller *teller)
{
    const struct failure *failure = teller->failure;
    const struct party *party = failure->party;
    step_list steps = {0};
    if (teller->incident->has_exit_code && !failure->best->has_exit_code)
        add_step(teller, &steps, party->exit);
    if (failure->fatal) {
        add_step(teller, &steps, party->killing);
        add_step(teller, &steps, party->sigterm);
        add_step(teller, &steps, party->lost_peer);
        add_step(teller, &steps, failure->best->cause == CAUSE_HEARTBEAT_TIMEOUT ? NULL : party->silence);
    }
    VEC_EACH (each, &failure->clues) {
        const struct clue *clue = *each;
        bool adds_nothing = clue->cause == failure->best->cause || clue->has_exit_code || clue->fact == FACT_DIED ||
                            (clue->cause == CAUSE_UNKNOWN && party->exit) ||
                            (clue->confidence == CONFIDENCE_LIKELY && clue->cause == CAUSE_JVM_HEAP_OOM);
        if (!adds_nothing)
            add_step(teller, &steps, clue);
    }
    VEC_EACH (consequence, &failure->consequences) {
        add_step(teller, &steps, (*consequence)->best);
        add_step(teller, &steps, (*consequence)->party->container ? (*consequence)->party->exit : NULL);
    }
    if (!steps.count)
        return;

    struct arena *arena = &teller->report->arena;
    struct incident *incident = teller->incident;
    qsort(steps.items, steps.count, sizeof(struct clue *), by_clue_time);
    *VEC_PUSH(arena, &incident->chain) =
        (struct event){failure->best->time_ms, incident->statement.container, incident->statement.summary};
    VEC_EACH (each, &steps) {
        const struct clue *clue = *each;
        const char *container = clue->fact == FACT_JOB_FAILED ? clue->writer : clue->party->container;
        *VEC_PUSH(arena, &incident->chain) =
            (struct event){clue->time_ms, arena_strdup(arena, container), arena_strdup(arena, event_text(arena, clue))};
        if (clue->party == party)
            clue_cite(clue, teller->report, &incident->statement);
    }
}

/* Counted in the log that shows the cause best, since the others repeat it. One error fails several tasks at once. */
static int64_t count_occurrences(const struct failure *failure)
{
    int64_t count = 0, last_ms = 0;
    size_t last_record = 0;
    VEC_EACH (each, &failure->clues) {
        const struct clue *clue = *each;
        if (clue->log != failure->best->log || clue->signature != failure->best->signature ||
            clue->party != failure->party)
            continue;
        if (!count || (clue->record != last_record && (!clue->time_ms || clue->time_ms - last_ms >= SECOND_MS))) {
            count++;
            last_ms = clue->time_ms;
        }
        count += (int64_t)MIN(clue->line->repeats, INT32_MAX);
        last_record = clue->record;
    }
    enum cause cause = failure->best->cause;
    bool repeatable = (cause >= CAUSE_JVM_HEAP_OOM && cause <= CAUSE_JVM_NATIVE_OOM) ||
                      cause == CAUSE_FLINK_NETWORK_BUFFERS ||
                      (failure->best->signature && failure->best->signature->from_user);
    return repeatable ? MAX(count, 1) : 1;
}

static int64_t time_of(const struct failure *failure)
{
    const struct observation *observation = failure->party->observation;
    return failure->first_ms ?: !observation ? 0 : observation->ended_ms ?: observation->started_ms;
}

static void add_fixes(const struct teller *teller)
{
    struct incident *incident = teller->incident;
    const struct clue *best = teller->failure->best;
    const struct signature *signature = best->symptom ? best->symptom->signature : best->signature;
    if (signature && signature->advice) {
        statement_advise(teller->report, &incident->statement, "%s", signature->advice);
        incident->beyond_sizing = best->cause == CAUSE_JVM_HEAP_OOM || best->cause == CAUSE_FLINK_NETWORK_BUFFERS;
        return;
    }
    /* A cgroup kill has one fix for the container's own limit, and one for a shared limit. */
    const struct topic *topic = knowledge_cause(&teller->inquiry->signatures->knowledge, best->cause);
    for (size_t i = 0; i < topic->fixes.count; i++)
        if (best->cause != CAUSE_KERNEL_OOM_CGROUP || incident->oom_scope == OOM_SCOPE_NONE ||
            (i == 0) == (incident->oom_scope == OOM_SCOPE_CONTAINER))
            statement_advise(teller->report, &incident->statement, "%s", topic->fixes.items[i])->is_stand_in =
                (int64_t)i + 1 == topic->stand_in;
}

static void tell(struct teller *teller)
{
    const struct failure *failure = teller->failure;
    const struct party *party = failure->party;
    const struct clue *best = failure->best;
    struct report *report = teller->report;
    struct incident *incident = teller->incident = report_add_incident(report, party->container, best->cause);
    struct statement *statement = &incident->statement;

    if (party->application)
        statement->application = arena_strdup(&report->arena, party->application->id);
    statement->node = arena_strdup(&report->arena, party->node);
    statement->time_ms = time_of(failure);
    statement->summary = arena_strdup(&report->arena, best->meaning);
    incident->certain = best->confidence == CONFIDENCE_CERTAIN && !failure->guessed && best->cause != CAUSE_UNKNOWN;
    incident->last_time_ms = MAX(failure->last_ms, statement->time_ms);
    incident->occurrences = count_occurrences(failure);
    incident->has_exit_code = party->exit && failure->fatal;
    incident->exit_code = incident->has_exit_code ? party->exit->exit_code : 0;

    clue_cite(best, report, statement);
    kill_describe(failure, report, incident);
    add_details(teller);
    add_gc(teller);
    add_chain(teller);

    missing_describe(teller->inquiry, failure, report, incident);
    incident->beyond_sizing = outsider_describe(failure, report, incident);
    if (!incident->beyond_sizing)
        add_fixes(teller);
}

void incidents_tell(struct inquiry *inquiry, struct report *report)
{
    AUTO(map_done) struct map episodes = {0};
    VEC_EACH (failure, &inquiry->failures) {
        struct teller teller = {.inquiry = inquiry, .report = report, .failure = *failure};
        tell(&teller);

        struct statement *statement = &teller.incident->statement;
        const char *name = statement->container ?: statement->application ?: "unnamed";
        int64_t *episode = map_get(&episodes, str_of(name));
        if (!episode) {
            episode = ARENA_NEW(&inquiry->arena, int64_t);
            map_put(&episodes, str_of(name), episode);
        }
        statement->id = incident_id(&report->arena, name, ++*episode);
    }
}
