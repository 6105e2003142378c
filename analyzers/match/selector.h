/*
 * Picks the lines worth keeping out of one log as it streams by: the matches, the dated line that starts each one's
 * record, and the neighbours that the signature asks for. The agent holds a selector for each of thousands of files,
 * so an idle one is small.
 */
#pragma once

#include "analyzers/signatures/signature.h"

/* A longer line is cut down to its start, the surroundings of its matches and its end. */
enum { SELECTED_LINE_MAX = 16 * 1024 };
/* No longer record is made. A bundle may claim one, so the rules stop here too. */
enum { RECORD_LINES_MAX = 2000 };

struct selected_line {
    uint64_t number;
    int64_t time_ms;
    struct str text;                   /* valid UTF-8, not yet redacted; valid only during the callback */
    bool continues;                    /* the same record as the line selected before it */
    const struct signature *signature; /* the weightiest that matched; NULL for a neighbour */
    bool year_guessed;                 /* its record's date names no year */
    bool unfolded;                     /* it is to be kept however often it comes */
};

typedef void (*selector_callback)(void *context, const struct selected_line *line);

struct selector_options {
    const struct signatures *signatures;
    struct matcher_scratch *scratch; /* shared by one thread's selectors */
    enum source source;
    uint64_t lines_before; /* where reading resumes */
    int64_t utc_offset;    /* seconds, for dates that name no zone */
    int64_t boot_time_ms;  /* for the kernel's times since boot; 0 if unknown */
    selector_callback callback;
    void *context;
    int (*zone)(int64_t time_ms); /* optional: the offset at a time, in place of utc_offset */
    int64_t not_after_ms;         /* optional: supplies a missing year where no `written_ms` does */
};

struct selector;

struct selector *selector_new(const struct selector_options *options);
void selector_free(struct selector *selector);
DEFINE_CLEANUP(struct selector *, selector_free)

/*
 * Takes whole lines; a last one without a line end counts as whole. Lines are passed on before this returns, each at
 * most once and in order, and a record may go on in the next block. `written_ms` is about when the block was written,
 * or 0: it dates lines whose record has no date, and supplies a missing year.
 */
void selector_feed(struct selector *selector, struct str lines, int64_t written_ms);

enum { ZONE_STEP_MS = 15 * 60 * 1000, ZONE_SLACK_MS = 5000 /* between a line's stamp and the file's last write */ };
/*
 * A JVM can log in a zone of its own. Call this before feeding lines that end a file last written at `written_ms`. Once
 * two such writes in a row put the stamps off by the same quarters of an hour, later ones are corrected by that.
 */
void selector_learn_zone(struct selector *selector, struct str lines, int64_t written_ms);
/* From now on passes on every line that is not blank, or only the selected ones again. */
void selector_keep_all(struct selector *selector, bool all);
/* Counts lines that belong to no log, such as headers, and ends the record. */
void selector_skip(struct selector *selector, uint64_t lines);
/* Lines fed so far, `lines_before` included. */
uint64_t selector_line_count(const struct selector *selector);
