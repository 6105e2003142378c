/* Reads each excerpt in order, and works out whom each clue speaks of and whether its log may say so. */
#include "analyzers/cause/sightings.h"
#include "common/yarn_id.h"

enum { SCENE_GAP_LINES = 12, TRACE_GAP_LINES = 200, QUOTE_LINES = 80, LEVEL_COLUMNS = 80 };
#define SCENE_GAP_MS (2 * SECOND_MS)
#define NODE_TROUBLE_MS (15 * MINUTE_MS)

struct reader {
    struct inquiry *inquiry;
    const struct lens *lenses;
    size_t lens_count;
    struct log *log;
    const char *writer, *application;
    size_t record;
    bool calm;
    struct scene *scene;
    const struct clue *failed_task;
    const struct clue *cancel; /* the latest, if nothing has run or failed since */
    bool failing_over;         /* the tasks that are now cancelled follow a failure */
    struct clue *node_trouble;
    const struct log_line *quote; /* where YARN began to quote the stderr of the scene's container */
};

static bool is_near(const struct log_line *earlier, const struct log_line *line, uint64_t lines)
{
    return line->number - earlier->number <= lines && llabs(line->time_ms - earlier->time_ms) <= SCENE_GAP_MS;
}

/* A scheduler that dates every line makes each line of a stack trace look like a record. */
static bool goes_on_with_trace(const struct log_line *line)
{
    struct str text = str_of(line->text);
    return (is_near(line - 1, line, TRACE_GAP_LINES) &&
            (str_contains(text, "Caused by: ") || str_contains(text, "\tat "))) ||
           (is_near(line - 1, line, 1) && str_contains(str_of(line[-1].text), " to FAILED") &&
            (str_contains(text, "Exception: ") || str_contains(text, "Error: ")) && !str_contains(text, " to FAIL"));
}

/* The quoted lines have dates of their own, which are earlier than that of the record that quotes them. */
static bool goes_on_with_quote(const struct reader *reader, const struct log_line *line)
{
    const struct log_line *quote = reader->quote;
    if (!quote || line->number - quote->number > QUOTE_LINES)
        return false;
    /* A scheduler dates each line as it passes it on. */
    if (quote->time_ms && line->time_ms > quote->time_ms + (quote->continues ? 0 : SCENE_GAP_MS))
        return false;
    return !strstr(line->text, " container_") && !strstr(line->text, "Lost executor") &&
           !strstr(line->text, "Lost task");
}

static void follow_quote(struct reader *reader, const struct log_line *line)
{
    if (reader->log->excerpt->source != SOURCE_USER)
        return;
    if (ends_quote(line))
        reader->quote = NULL;
    struct scene *scene = reader->scene;
    if (reader->quote || !scene || !scene->last_line || !strstr(line->text, "Last 4096 bytes of "))
        return;
    if (scene->record == reader->record || is_near(scene->last_line, line, SCENE_GAP_LINES)) {
        scene->record = reader->record;
        reader->quote = line;
        reader->calm = false;
    }
}

/* The part of a record's first line that holds its level. Logback puts it after the thread's name, which is a task's.
 */
static struct str level_part(const char *head)
{
    static const char *const levels[] = {"INFO", "WARN", "ERROR", "FATAL", "DEBUG", "TRACE"};
    struct str rest = str_of(head), start = str_head(rest, LEVEL_COLUMNS);
    for (size_t i = 0; i < COUNT_OF(levels); i++)
        if (str_contains(start, levels[i]))
            return start;
    while (str_contains(start, " [") && str_cut(rest, "] ", NULL, &rest))
        for (size_t i = 0; i < COUNT_OF(levels); i++)
            if (str_starts(rest, levels[i]))
                return str_of(levels[i]);
    return start;
}

static bool is_calm(const char *head)
{
    struct str start = level_part(head);
    return !str_contains(start, "ERROR") && !str_contains(start, "FATAL") &&
           (str_contains(start, "INFO") || str_contains(start, "WARN") || str_contains(start, "DEBUG") ||
            str_contains(start, "TRACE"));
}

static bool is_routine_record(const char *head)
{
    return is_calm(head) && !str_contains(level_part(head), "WARN");
}

/* On a terminal, what a process prints as it fails follows its last log line without being part of it. */
static bool is_printed_failure(const char *line)
{
    static const char *const starts[] = {"The program finished with",
                                         "Exception in thread \"main\"",
                                         "Traceback (most",
                                         "FAILED: ",
                                         "Error: ",
                                         "ERROR",
                                         "[ERROR]",
                                         "Job Submission failed"};
    struct str text = str_trim(str_of(line));
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (str_starts(text, starts[i]))
            return true;
    return false;
}

static const char *attempt_of(struct arena *arena, const char *container)
{
    struct yarn_id application = yarn_application_of(str_of(container));
    struct str numbers = str_of(application.text);
    (void)str_eat(&numbers, "application_");
    return arena_printf(arena, "appattempt_%.*s_%06llu", STR_ARG(numbers),
                        (unsigned long long)yarn_attempt_of(str_of(container)));
}

static bool differ(const char *known, const char *named)
{
    return known && named && !streq(known, named);
}

static bool belongs_to(struct reader *reader, const struct scene *scene, const struct clue *clue)
{
    const char *container = clue_group(clue, "container"), *worker = clue_group(clue, "worker");
    const char *attempt = clue_group(clue, "attempt");
    if (!scene)
        return false;
    if (scene->record != reader->record) {
        /* YARN's own word is never guessed at, and a worker or a task starts a new story. */
        bool may_carry = clue_from_user(clue) && clue->signature->about == ABOUT_REPORTED && !worker && !attempt;
        if (!may_carry || !is_near(scene->last_line, clue->line, SCENE_GAP_LINES))
            return false;
    }
    if (container && scene->attempt && differ(scene->attempt, attempt_of(&reader->inquiry->arena, container)))
        return false;
    if (attempt && scene->container)
        return streq(scene->attempt, attempt);
    return !differ(scene->container, container) && !differ(scene->worker, worker) && !differ(scene->attempt, attempt);
}

static void name_scene(struct scene *scene, const struct clue *clue)
{
    scene->container = scene->container ?: clue_group(clue, "container");
    scene->worker = scene->worker ?: clue_group(clue, "worker");
    scene->attempt = scene->attempt ?: clue_group(clue, "attempt");
    scene->node = scene->node ?: clue_group(clue, "node");
}

static struct scene *own_scene(struct reader *reader, const struct clue *clue)
{
    struct scene *scene = ARENA_NEW(&reader->inquiry->arena, struct scene);
    name_scene(scene, clue);
    return scene;
}

static void join_scene(struct reader *reader, struct clue *clue)
{
    if (!belongs_to(reader, reader->scene, clue))
        reader->scene = own_scene(reader, clue);
    struct scene *scene = clue->scene = reader->scene;
    name_scene(scene, clue);
    scene->record = reader->record;
    scene->last_line = clue->line;

    struct str rest = str_of(clue->line->text), container;
    bool tells_of_end = clue->has_cause || clue->fact == FACT_STATUS || clue->fact == FACT_EXIT;
    if (tells_of_end && clue->signature->about == ABOUT_REPORTED && !scene->container && !scene->attempt &&
        !strstr(clue->line->text, " to FAILED on ") && yarn_find_container(&rest, &container))
        scene->container = arena_str(&reader->inquiry->arena, container);
}

/* What follows in the record repeats an error from elsewhere. The job's end itself goes to the task that threw. */
static void place_job_failure(struct reader *reader, struct clue *clue)
{
    join_scene(reader, clue);
    const struct clue *task = reader->failed_task;
    bool blames_task = task && clue_from_user(clue) && llabs(clue->time_ms - task->time_ms) <= MINUTE_MS;
    clue->scene = blames_task ? task->scene : NULL;
}

static void place(struct reader *reader, struct clue *clue)
{
    enum about about = clue->signature->about;
    enum fact fact = clue->fact;
    bool names = clue_group(clue, "container") || clue_group(clue, "worker") || clue_group(clue, "attempt");
    bool aside = fact == FACT_START || fact == FACT_STOP || fact == FACT_KILLING;

    if (fact == FACT_SELF) {
        reader->writer = reader->log->excerpt->container ?: clue_group(clue, "container");
    } else if (fact == FACT_JOB_FAILED) {
        place_job_failure(reader, clue);
    } else if (about == ABOUT_NODE || fact == FACT_LOST_PEER || (aside && names)) {
        clue->scene = own_scene(reader, clue);
    } else if (names || about == ABOUT_REPORTED || fact == FACT_RELAY || fact == FACT_TASK_FAILED) {
        join_scene(reader, clue);
    } else if ((about == ABOUT_THROWER || reader->quote) && reader->scene && reader->scene->record == reader->record) {
        clue->scene = reader->scene;
    }
    if (fact == FACT_TASK_FAILED)
        reader->failed_task = clue;
}

static void follow_cancel(struct reader *reader, struct clue *clue)
{
    enum fact fact = clue->fact;
    if (fact == FACT_PROGRESS || fact == FACT_TASK_FAILED || fact == FACT_RESTART || fact == FACT_JOB_FAILED) {
        reader->cancel = NULL;
        reader->failing_over = fact != FACT_PROGRESS;
    } else if (fact == FACT_CANCEL && !reader->failing_over) {
        reader->cancel = clue;
    }
    clue->after_cancel = reader->cancel && llabs(clue->time_ms - reader->cancel->time_ms) <= SHUTDOWN_MS;
}

static void follow_log(struct reader *reader, struct clue *clue)
{
    struct log *log = reader->log;
    if (!log->ending && !reader->quote &&
        (clue->fact == FACT_SIGTERM || (clue->fact == FACT_STOP_ALL && !clue_group(clue, "application"))))
        log->ending = clue;
    if (clue->fact == FACT_PROGRESS)
        log->last_progress = clue;
    if (clue->fact == FACT_CANCEL && !log->first_cancel)
        log->first_cancel = clue;
    log->success |= clue->fact == FACT_SUCCESS;

    if (clue->signature->about == ABOUT_NODE && clue->confidence != CONFIDENCE_HINT && !clue_group(clue, "node"))
        reader->node_trouble = clue->has_cause ? clue : NULL;
    if (reader->node_trouble && llabs(clue->time_ms - reader->node_trouble->time_ms) <= NODE_TROUBLE_MS)
        clue->node_trouble = reader->node_trouble;
}

/*
 * A job chooses the command line in a process dump. In the NodeManager's log it also chooses what is quoted from its
 * stderr, so only the first line of a record there is the NodeManager's word.
 */
static bool is_quoted(const struct reader *reader, const struct clue *clue, bool in_dump_row)
{
    if (in_dump_row)
        return true;
    if (reader->log->excerpt->source != SOURCE_NODEMANAGER || !clue->line->continues)
        return false;
    enum about about = clue->signature->about;
    return clue->fact != FACT_PROCESS && (about != ABOUT_THROWER || clue->fact != FACT_NONE ||
                                          clue_group(clue, "container") || clue_group(clue, "worker"));
}

static void read_line(struct reader *reader, size_t index)
{
    struct inquiry *inquiry = reader->inquiry;
    const struct excerpt *excerpt = reader->log->excerpt;
    const struct log_line *line = &excerpt->lines.items[index];
    if (index == 0 || !(line->continues || (excerpt->source == SOURCE_USER && goes_on_with_trace(line)))) {
        if (!goes_on_with_quote(reader, line)) {
            reader->quote = NULL;
            reader->record = ++inquiry->record_count;
        }
        reader->calm = is_calm(line->text);
        if (excerpt->whole && is_routine_record(line->text))
            reader->log->last_routine_ms = line->time_ms;
    } else if (reader->calm && excerpt->whole && is_printed_failure(line->text)) {
        reader->calm = false;
    }
    struct str rest = str_of(line->text), application;
    if (!excerpt->application && yarn_find_application(&rest, &application) &&
        !str_is(application, reader->application ?: ""))
        reader->application = arena_str(&inquiry->arena, application);

    size_t kept = inquiry->clues.count, first = kept;
    sightings_find(inquiry, reader->lenses, reader->lens_count, reader->log, index, reader->quote);
    bool in_dump_row = false;
    for (size_t i = first; i < inquiry->clues.count; i++) {
        struct clue *clue = inquiry->clues.items[i];
        if (clue->fact != FACT_PROCESS && is_quoted(reader, clue, in_dump_row && line->continues))
            continue;
        in_dump_row |= clue->fact == FACT_PROCESS && !strstr(line->text + clue->start, "Exit code is");
        place(reader, clue);
        follow_log(reader, clue);
        follow_cancel(reader, clue);
        clue->record = reader->record;
        if (clue->fact == FACT_SYMPTOM || clue->fact == FACT_NOISE)
            map_put(clue->fact == FACT_NOISE ? &inquiry->noise_records : &inquiry->symptom_records,
                    MAP_KEY(clue->record), clue);
        clue->calm = reader->calm;
        clue->writer = reader->writer;
        clue->application = clue_group(clue, "application") ?: reader->application;
        inquiry->clues.items[kept++] = clue;
    }
    inquiry->clues.count = kept;
    follow_quote(reader, line);
}

/* The one container that paths in these lines name. */
static const char *container_in_paths(struct inquiry *inquiry, const struct log_line *lines, size_t count,
                                      bool with_masters)
{
    struct str found = {0}, container;
    for (size_t i = 0; i < count; i++) {
        const struct log_line *line = &lines[i];
        for (struct str rest = str_of(line->text); yarn_find_container(&rest, &container);) {
            if (container.data == line->text || container.data[-1] != '/' ||
                (!with_masters && yarn_number_of(container) == 1))
                continue;
            if (found.data && !str_equal(found, container))
                return NULL;
            found = container;
        }
    }
    return found.data ? arena_str(&inquiry->arena, found) : NULL;
}

/* The one container whose directory a log mentions, unless the log is one that reports on containers. */
static const char *writer_by_paths(struct inquiry *inquiry, const struct excerpt *excerpt, size_t first_clue)
{
    for (size_t i = first_clue; i < inquiry->clues.count; i++) {
        const struct clue *clue = inquiry->clues.items[i];
        if (clue->fact == FACT_SELF)
            return clue->writer;
        if ((clue->scene && (clue->scene->container || clue->scene->attempt)) || clue->fact == FACT_OOM_KILL)
            return NULL;
    }
    return container_in_paths(inquiry, excerpt->lines.items, excerpt->lines.count, true);
}

/* A worker's trace, as its master repeats it, may run through the worker's own directory. */
static void name_by_own_trace(struct inquiry *inquiry, const struct clue *clue)
{
    const struct excerpt *excerpt = clue->log->excerpt;
    size_t count = 1, left = excerpt->lines.count - (size_t)(clue->line - excerpt->lines.items);
    while (count < MIN(left, RECORD_LINES_MAX) && clue->line[count].continues)
        count++;
    clue->scene->container = container_in_paths(inquiry, clue->line, count, false);
}

static void name_by_paths(struct inquiry *inquiry, const struct excerpt *excerpt, size_t first_clue)
{
    const char *writer = writer_by_paths(inquiry, excerpt, first_clue);
    for (size_t i = first_clue; i < inquiry->clues.count && !inquiry->clues.items[i]->writer; i++)
        inquiry->clues.items[i]->writer = writer;
    for (size_t i = first_clue; excerpt->whole && i < inquiry->clues.count; i++) {
        const struct clue *clue = inquiry->clues.items[i];
        const struct signature *signature = clue->signature;
        if (!clue->scene || clue->scene->container || clue->scene->attempt)
            continue;
        /* A NodeManager writes in no container, so the one in its paths is the one that it speaks of. */
        bool by_node_manager =
            signature->sources & 1U << SOURCE_NODEMANAGER && !(signature->sources & 1U << SOURCE_CONTAINER);
        if (by_node_manager && signature->about == ABOUT_REPORTED)
            clue->scene->container = writer;
        else if (signature->about == ABOUT_THROWER && clue->has_cause)
            name_by_own_trace(inquiry, clue);
    }
}

static void read_excerpt(struct inquiry *inquiry, const struct lens lenses[2], const struct excerpt *excerpt)
{
    struct reader reader = {
        .inquiry = inquiry,
        .lenses = lenses,
        .lens_count = excerpt->whole && (inquiry->is_short || !excerpt->container) ? 2 : 1,
        .log = ARENA_NEW(&inquiry->arena, struct log),
        .writer = excerpt->container,
        .application = excerpt->application,
    };
    reader.log->excerpt = excerpt;
    size_t first = inquiry->clues.count;
    for (size_t i = 0; i < excerpt->lines.count; i++)
        read_line(&reader, i);

    if (!excerpt->container && excerpt->source == SOURCE_USER)
        name_by_paths(inquiry, excerpt, first);
}

void clues_read(struct inquiry *inquiry)
{
    AUTO(matcher_scratch_free_p) struct matcher_scratch *scratch = matcher_scratch_new(inquiry->signatures->matcher);
    const struct signatures *fragments = inquiry->signatures->fragments;
    AUTO(matcher_scratch_free_p) struct matcher_scratch *fragment_scratch = matcher_scratch_new(fragments->matcher);
    const struct lens lenses[] = {{inquiry->signatures, scratch}, {fragments, fragment_scratch}};
    inquiry->is_short = true;
    VEC_EACH (excerpt, &inquiry->evidence->excerpts) {
        inquiry->is_short &= (*excerpt)->whole;
    }
    VEC_EACH (excerpt, &inquiry->evidence->excerpts) {
        read_excerpt(inquiry, lenses, *excerpt);
    }
}
