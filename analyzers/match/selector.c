#include "analyzers/match/selector.h"

#include "analyzers/match/shorten.h"
#include "common/kernels.h"
#include "common/log_time.h"

enum {
    FRAMES_KEPT = 6,     /* after each exception line */
    HEAD_LOOKBACK = 600, /* lines between a match and the dated head of its record */
    RECORD_KEPT_MAX = 300,
    UNDATED_SPAN_MAX = 40,   /* lines kept after a match where no date marks the record's end */
    UNTIL_LINES_MAX = 20000, /* a kernel report lists every process of the host */
    UNTIL_KEPT_MAX = 2000,
    JAVA_LINES_MAX = 20, /* that outnumber the rest of a kernel report, before it counts as cut short */
    HELD_HEAD_MAX = 2048,
    HELD_TAIL_MAX = 512,
    MARKS_MAX = 8,
    RECORD_PAUSE_MS = 10000, /* what is written after a longer pause starts anew */
};

struct record {
    bool dated, passed_on, year_guessed;
    uint64_t first_number;
    struct log_stamp stamp; /* becomes `time_ms` only when a line is passed on */
    int64_t time_ms;
    unsigned kept, frames;
    unsigned span_left; /* lines that it may still keep without a match */
    const struct signature *first_signature;
};

struct selector {
    struct selector_options options;
    uint64_t count;       /* lines before the cursor */
    uint64_t last_passed; /* the number of the last line passed on */
    int64_t written_ms;
    int64_t zone_shift_ms, last_shift_ms; /* added to stamps that name no zone; what the last write alone suggested */
    int64_t known_quarter, known_offset_ms;
    bool has_dates;
    struct record record;
    unsigned after_left;
    bool keeps_all;
    const struct signature *until;
    unsigned until_lines, until_java_lines;
    struct buf held_head; /* of the record that the last block ended in, unless it was passed on */
    struct buf held_tail; /* that block's last lines */
};

/* All that the signatures matching one line ask for. */
struct hit {
    struct str line;
    const struct signature *signature, *until;
    bool record;
    unsigned before, after;
    size_t marks[MARKS_MAX], mark_count;
};

/* One call of selector_feed(). */
struct feed {
    struct selector *selector;
    struct str block;
    size_t cursor; /* at the start of a line */
    struct hit hit;
    struct buf text;
};

struct selector *selector_new(const struct selector_options *options)
{
    struct selector *selector = xmalloc(sizeof *selector);
    *selector =
        (struct selector){.options = *options, .count = options->lines_before, .last_passed = options->lines_before};
    return selector;
}

void selector_free(struct selector *selector)
{
    if (!selector)
        return;
    buf_done(&selector->held_head);
    buf_done(&selector->held_tail);
    free(selector);
}

void selector_keep_all(struct selector *selector, bool all)
{
    selector->keeps_all = all;
}

uint64_t selector_line_count(const struct selector *selector)
{
    return selector->count;
}

static int64_t ask_clock(const struct selector *selector, const struct log_stamp *stamp)
{
    const struct selector_options *options = &selector->options;
    return log_stamp_time(stamp, &(struct log_clock){options->utc_offset, options->zone, options->boot_time_ms,
                                                     selector->written_ms, options->not_after_ms});
}

static bool lacks_zone(const struct log_stamp *stamp)
{
    return stamp->kind == STAMP_FULL && !stamp->has_zone;
}

/* Asking for the zone is slow and takes a lock, and zones change only at the quarters of an hour. */
static int64_t unshifted_time(struct selector *selector, const struct log_stamp *stamp)
{
    int64_t wall_ms = lacks_zone(stamp) ? log_stamp_time(stamp, &(struct log_clock){0}) : 0;
    if (wall_ms < DAY_MS)
        return ask_clock(selector, stamp);
    if (TAKE(selector->known_quarter, wall_ms / ZONE_STEP_MS) != wall_ms / ZONE_STEP_MS)
        selector->known_offset_ms = wall_ms - ask_clock(selector, stamp);
    return wall_ms - selector->known_offset_ms;
}

static int64_t time_of(struct selector *selector, const struct log_stamp *stamp)
{
    return unshifted_time(selector, stamp) + (lacks_zone(stamp) ? selector->zone_shift_ms : 0);
}

static void start_record(struct selector *selector, const struct log_stamp *stamp, uint64_t number)
{
    buf_set_length(&selector->held_head, 0);
    selector->record = (struct record){
        .dated = stamp != NULL,
        .year_guessed = stamp && stamp->kind == STAMP_NO_YEAR,
        .first_number = number,
        .stamp = stamp ? *stamp : (struct log_stamp){0},
        .time_ms = selector->written_ms,
    };
}

/* Few held heads are ever passed on, so that is when they are cleaned. */
static void hold_head(struct selector *selector, struct str line)
{
    if (line.length <= HELD_HEAD_MAX)
        buf_add(&selector->held_head, line);
    else
        line_shorten(&selector->held_head, line, HELD_HEAD_MAX, NULL, 0);
}

static void pass_on(struct feed *feed, struct str line, uint64_t number, struct hit *hit)
{
    struct selector *selector = feed->selector;
    struct record *record = &selector->record;
    struct log_stamp stamp;
    if (record->dated && !record->passed_on)
        record->time_ms = time_of(selector, &record->stamp);
    if (!record->time_ms && log_stamp_find_diagnostic(line, &stamp))
        record->time_ms = time_of(selector, &stamp);
    buf_set_length(&feed->text, 0);
    line_shorten(&feed->text, line, SELECTED_LINE_MAX, hit ? hit->marks : NULL, hit ? hit->mark_count : 0);
    struct selected_line selected = {
        .number = number,
        .time_ms = record->time_ms,
        .text = buf_view(&feed->text),
        .continues = record->passed_on || selector->until,
        .signature = hit ? hit->signature : NULL,
        .year_guessed = record->year_guessed,
        .unfolded = selector->keeps_all,
    };
    record->passed_on = true;
    record->kept++;
    selector->last_passed = number;
    selector->options.callback(selector->options.context, &selected);
}

static struct str next_line(struct feed *feed)
{
    struct str rest = str_skip(feed->block, feed->cursor), line = STR("");
    (void)str_next_line(&rest, &line);
    feed->cursor = feed->block.length - rest.length;
    feed->selector->count++;
    return line;
}

/* Moves the cursor over one line. A dated one starts a record, and so does one too far from its record's head. */
static struct str take_line(struct feed *feed)
{
    struct selector *selector = feed->selector;
    struct str line = next_line(feed);
    struct log_stamp stamp;
    if (log_stamp_find(line, &stamp))
        start_record(selector, &stamp, selector->count);
    else if (selector->count - selector->record.first_number > RECORD_LINES_MAX)
        start_record(selector, NULL, selector->count);
    return line;
}

static bool is_frame(struct str trimmed)
{
    return str_starts(trimmed, "at ") || str_starts(trimmed, "... ");
}

static bool record_wants(struct record *record, struct str trimmed)
{
    if (!record->span_left)
        return false;
    if (is_frame(trimmed))
        return record->frames++ < FRAMES_KEPT && record->kept < RECORD_KEPT_MAX;
    record->frames = 0;
    if (str_starts(trimmed, "Caused by"))
        return true;
    record->span_left--;
    return record->kept < RECORD_KEPT_MAX;
}

static void end_until_at(struct selector *selector, struct str line)
{
    if (!selector->until)
        return;
    selector->until_java_lines += selector->until->fact == FACT_OOM_BEGIN && str_contains(line, " org.apache.");
    bool java_resumed = selector->until_java_lines > MAX(JAVA_LINES_MAX, selector->until_lines / 2);
    if (++selector->until_lines > UNTIL_LINES_MAX || java_resumed || str_contains(line, selector->until->until))
        selector->until = NULL;
}

/* Walks line by line towards `end` only for as long as an earlier match asks for lines. */
static void follow_spans(struct feed *feed, size_t end)
{
    struct selector *selector = feed->selector;
    while (feed->cursor < end &&
           (selector->keeps_all || selector->after_left || selector->until || selector->record.span_left)) {
        struct str line = take_line(feed), trimmed = str_trim(line);
        if (!trimmed.length)
            continue;
        bool wanted =
            record_wants(&selector->record, trimmed) || selector->keeps_all || selector->after_left ||
            (selector->until && (selector->until_lines < UNTIL_KEPT_MAX || str_contains(line, selector->until->until)));
        selector->after_left -= selector->after_left > 0;
        if (wanted)
            pass_on(feed, line, selector->count, NULL);
        else if (selector->record.dated && selector->record.first_number == selector->count)
            hold_head(selector, line);
        end_until_at(selector, line);
    }
}

/* The start of the line that ends just before `at`, which is the start of a line or the end of the text. */
static size_t previous_line(struct str text, size_t at)
{
    const char *end = memrchr(text.data, '\n', at - 1);
    return end ? (size_t)(end - text.data) + 1 : 0;
}

enum head_place { HEAD_IN_BLOCK, HEAD_BEFORE_CURSOR, HEAD_TOO_FAR };

static enum head_place find_head(const struct feed *feed, size_t at, size_t *ret_start, struct log_stamp *ret_stamp)
{
    for (int looked = 0; at > feed->cursor; looked++) {
        if (looked == HEAD_LOOKBACK)
            return HEAD_TOO_FAR;
        struct str before = str_head(feed->block, at), line = STR("");
        at = previous_line(feed->block, at);
        before = str_skip(before, at);
        if (str_next_line(&before, &line) && log_stamp_find(line, ret_stamp)) {
            *ret_start = at;
            return HEAD_IN_BLOCK;
        }
    }
    return HEAD_BEFORE_CURSOR;
}

/* Passes over whole lines without looking at them. */
static void leap_to(struct feed *feed, size_t start, bool same_record)
{
    struct selector *selector = feed->selector;
    if (start == feed->cursor)
        return;
    struct str skipped = str_skip(str_head(feed->block, start), feed->cursor);
    selector->count += kernels_best()->count_byte(skipped, '\n') + !str_ends(skipped, "\n");
    feed->cursor = start;
    if (!same_record || !selector->record.dated)
        start_record(selector, NULL, selector->count + 1);
}

static void pass_on_held_lines(struct feed *feed, uint64_t lines_before_block, unsigned wanted)
{
    struct str tail = buf_view(&feed->selector->held_tail), line;
    uint64_t number = lines_before_block - kernels_best()->count_byte(tail, '\n');
    while (str_next_line(&tail, &line))
        if (++number + wanted > lines_before_block && number > feed->selector->last_passed && str_trim(line).length)
            pass_on(feed, line, number, NULL);
}

/* Of the lines between a record's head and its first match, these say what failed and where. */
static bool tells_of_failure(struct str line)
{
    struct str trimmed = str_trim(line);
    return !is_frame(trimmed) &&
           (str_starts(trimmed, "Caused by") || str_contains(line, "container_") || str_contains(line, "Exception"));
}

/* Passes on what belongs before the matching line, and leaves the cursor at its start. */
static void lead_up_to(struct feed *feed, const struct hit *hit)
{
    struct selector *selector = feed->selector;
    size_t target = (size_t)(hit->line.data - feed->block.data), head = target, neighbours = target;
    follow_spans(feed, target);
    enum head_place place = HEAD_IN_BLOCK;
    if (!log_stamp_find(hit->line, &(struct log_stamp){0}))
        place = find_head(feed, target, &head, &(struct log_stamp){0});
    unsigned before = hit->before;
    for (; before > 0 && neighbours > feed->cursor; before--)
        neighbours = previous_line(feed->block, neighbours);

    bool head_is_known = place == HEAD_BEFORE_CURSOR && selector->record.dated &&
                         selector->count - selector->record.first_number < RECORD_LINES_MAX;
    if (head_is_known) {
        head = feed->cursor;
        if (!selector->record.passed_on && selector->held_head.length)
            pass_on(feed, buf_view(&selector->held_head), selector->record.first_number, NULL);
    }
    if (before && feed->cursor == 0)
        pass_on_held_lines(feed, selector->count, before);

    leap_to(feed, MIN(head, neighbours), head_is_known);
    while (feed->cursor < target) {
        size_t start = feed->cursor;
        struct str line = take_line(feed);
        bool is_head = start == head && place == HEAD_IN_BLOCK;
        if (is_head || (start >= neighbours && str_trim(line).length) ||
            (selector->record.kept < RECORD_KEPT_MAX && tells_of_failure(line)))
            pass_on(feed, line, selector->count, NULL);
    }
}

static void select_hit(struct feed *feed)
{
    struct selector *selector = feed->selector;
    struct record *record = &selector->record;
    struct hit *hit = &feed->hit;
    if (!hit->signature)
        return;
    lead_up_to(feed, hit);
    (void)take_line(feed);

    /* Where no date parts two records, the same message coming again does. */
    bool again = !record->dated && record->first_signature == hit->signature &&
                 !str_starts(str_trim(hit->line), "Caused by") && hit->signature->weight == WEIGHT_FAILURE;
    /* Only a date tells the NodeManager's own word from what it quotes. With none, all but a dump's rows are its own.
     */
    bool own_word = selector->options.source == SOURCE_NODEMANAGER && !selector->has_dates &&
                    str_trim(hit->line).data == hit->line.data;
    if (again || own_word || record->kept >= 2 * RECORD_KEPT_MAX)
        start_record(selector, NULL, selector->count);
    if (hit->until && hit->until == selector->until)
        selector->until = NULL;
    pass_on(feed, hit->line, selector->count, hit);
    end_until_at(selector, hit->line);

    if (!record->first_signature)
        record->first_signature = hit->signature;
    record->frames = 0;
    if (hit->record)
        record->span_left = record->dated ? RECORD_KEPT_MAX : UNDATED_SPAN_MAX;
    selector->after_left = MAX(hit->after, selector->after_left - (selector->after_left > 0));
    if (hit->until && !str_contains(hit->line, hit->until->until)) {
        selector->until = hit->until;
        selector->until_lines = selector->until_java_lines = 0;
    }
    hit->signature = NULL;
}

static void on_match(void *context, const struct match *match)
{
    struct feed *feed = context;
    const struct selector_options *options = &feed->selector->options;
    const struct signature *signature = &options->signatures->all.items[match->pattern];
    if (options->source != SOURCE_USER && !(signature->sources & 1U << options->source))
        return;
    struct hit *hit = &feed->hit;
    if (!hit->signature || hit->line.data != match->line.data) {
        select_hit(feed);
        *hit = (struct hit){.line = match->line, .signature = signature};
    }
    if (signature->weight > hit->signature->weight)
        hit->signature = signature;
    if (signature->span == SPAN_UNTIL && signature->until)
        hit->until = signature;
    hit->record |= signature->span == SPAN_RECORD;
    hit->before = MAX(hit->before, signature->before);
    hit->after = MAX(hit->after, signature->after);
    if (hit->mark_count < MARKS_MAX)
        hit->marks[hit->mark_count++] = match->start;
}

/* Keeps what a match in the next block may need from this one. */
static void finish_block(struct feed *feed)
{
    struct selector *selector = feed->selector;
    struct str block = feed->block;
    follow_spans(feed, block.length);
    size_t head;
    struct log_stamp stamp;
    enum head_place place = find_head(feed, block.length, &head, &stamp);
    if (place == HEAD_IN_BLOCK) {
        leap_to(feed, head, false);
        struct str line = next_line(feed);
        start_record(selector, &stamp, selector->count);
        hold_head(selector, line);
    }
    leap_to(feed, block.length, place != HEAD_TOO_FAR);

    struct str tail = str_skip(block, block.length - MIN(block.length, (size_t)HELD_TAIL_MAX));
    if (tail.length < block.length && !str_cut(tail, "\n", NULL, &tail))
        tail = STR("");
    buf_set_length(&selector->held_tail, 0);
    if (str_ends(tail, "\n"))
        buf_add(&selector->held_tail, tail);
}

void selector_learn_zone(struct selector *selector, struct str lines, int64_t written_ms)
{
    size_t head;
    struct log_stamp stamp;
    if (find_head(&(struct feed){.block = lines}, lines.length, &head, &stamp) != HEAD_IN_BLOCK || !lacks_zone(&stamp))
        return;
    int64_t behind_ms = written_ms - unshifted_time(selector, &stamp);
    int64_t shift_ms = (behind_ms + (behind_ms < 0 ? -ZONE_STEP_MS : ZONE_STEP_MS) / 2) / ZONE_STEP_MS * ZONE_STEP_MS;
    if (llabs(behind_ms - shift_ms) > ZONE_SLACK_MS || llabs(shift_ms) >= DAY_MS)
        return;
    /* Once may be chance. */
    if (TAKE(selector->last_shift_ms, shift_ms) == shift_ms)
        selector->zone_shift_ms = shift_ms;
}

void selector_feed(struct selector *selector, struct str lines, int64_t written_ms)
{
    if (!lines.length)
        return;
    int64_t pause_ms = written_ms - TAKE(selector->written_ms, written_ms);
    if (pause_ms > RECORD_PAUSE_MS)
        start_record(selector, NULL, selector->count + 1);
    else if (!selector->record.dated && written_ms)
        selector->record.time_ms = written_ms;

    struct feed feed = {.selector = selector, .block = lines};
    if (selector->options.source == SOURCE_NODEMANAGER)
        for (struct str rest = lines, line; !selector->has_dates && str_next_line(&rest, &line);)
            selector->has_dates = log_stamp_find(line, &(struct log_stamp){0});
    matcher_scan(selector->options.signatures->matcher, selector->options.scratch, lines, on_match, &feed);
    select_hit(&feed);
    finish_block(&feed);
    buf_done(&feed.text);
}

void selector_skip(struct selector *selector, uint64_t lines)
{
    selector->count += lines;
    selector->after_left = 0;
    selector->until = NULL;
    buf_set_length(&selector->held_tail, 0);
    start_record(selector, NULL, selector->count + 1);
}
