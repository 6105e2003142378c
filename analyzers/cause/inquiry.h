/*
 * The root cause pass's working state. Each line that matches a signature becomes a clue, clues are sorted to the
 * party that they speak of, a party's clues become its failures, and failures that repeat or follow from another are
 * joined to it. What is left is told as incidents.
 */
#pragma once

#include "analyzers/match/selector.h"
#include "analyzers/signatures/signature.h"
#include "common/buf.h"
#include "common/report.h"

/* How long an application takes to stop its containers. */
#define SHUTDOWN_MS (2 * MINUTE_MS)

typedef VEC(struct clue *) clue_list;
typedef VEC(struct failure *) failure_list;

/* What holds for one whole log. */
struct log {
    const struct excerpt *excerpt;
    const struct clue *ending; /* its writer began to shut down */
    const struct clue *last_progress, *first_cancel;
    int64_t last_routine_ms; /* of its last record below WARN */
    bool success;
};

/* Neighbouring lines about someone other than the writer. Any of them may be the one that says who. */
struct scene {
    const char *container, *worker, *attempt, *node;
    size_t record;
    const struct log_line *last_line;
};

/* One kill by the kernel. */
struct oom_kill {
    enum oom_scope scope;
    const char *name, *limit_cgroup;
    const char *culprit; /* the container whose allocation set it off */
    int64_t pid, resident, used, limit;
    bool group;
    const struct clue *constraint;
};

struct clue {
    const struct signature *signature; /* NULL if it comes from a cgroup's file */
    struct log *log;
    const struct log_line *line;
    size_t record, start; /* records are numbered across logs; `start` is inside the line */
    int64_t time_ms;
    pair_list groups;

    struct scene *scene; /* NULL if it is about the log's writer */
    const char *writer, *application;
    struct party *party;

    /* First as the signature says, then as the other clues make of it. */
    enum fact fact;
    bool has_cause, secondary;
    enum cause cause;
    enum confidence confidence;
    const char *meaning;

    bool calm;         /* its record was logged below ERROR */
    bool after_cancel; /* its log had just told of a job that ended with no failure */
    bool hearsay;      /* a job's word for what YARN did */
    bool by_exit_code; /* its cause is only what the code suggests */
    bool has_exit_code;
    int64_t exit_code;
    const struct clue *symptom; /* which shows that the exception that it blames on the job came from elsewhere */
    struct clue *node_trouble;  /* what the same log had just said of its node */
    bool explained_a_failure;   /* of a clue about a node */
    const struct oom_kill *oom;
};

struct application {
    const char *id;
    struct job job;
    const char *flink_job;
    int64_t attempts_used, attempts_allowed, restarts;
    const struct clue *ending, *last_progress;
    bool success;
};

/* A container, or someone whom the logs do not name. */
struct party {
    const char *container, *node;
    struct application *application;
    const struct observation *observation;
    clue_list clues;
    clue_list stops; /* the first request to stop it in each log */
    const struct clue *killing, *sigterm, *died, *exit, *lost_peer, *silence;
    const struct clue *longest_pause, *thrashing;
    int64_t longest_pause_ms, futile_collections;
    int64_t limit;
    const char *limit_source;
};

/* One episode of one party. */
struct failure {
    struct party *party;
    clue_list clues;
    const struct clue *best;
    int64_t first_ms, last_ms;
    bool fatal;                      /* the container ended with it */
    bool secondary;                  /* it usually follows from another's failure */
    bool last_resort;                /* it stands only if nothing else failed */
    bool guessed;                    /* its best clue names no container, and was matched to this one */
    const struct clue *undated_kill; /* by the kernel, which might be its reason */
    struct failure *joined_to;
    failure_list consequences;
};

struct inquiry {
    struct arena arena;
    const struct evidence *evidence;
    const struct signatures *signatures;
    size_t record_count;
    bool is_short; /* every log is a user's, and kept whole */
    clue_list clues;
    VEC(struct party *) parties;
    VEC(struct application *) applications;
    failure_list failures;
    struct map party_index, application_index;
    struct map failing_records; /* those that show a failure */
    struct map symptom_records, noise_records;
    struct map given;                /* the kinds of log that a user gave of each container; filled by missing.c */
    const struct party *nameless_gc; /* the writer of a GC log that names no container */
};

/* clues.c */
void clues_read(struct inquiry *inquiry);

/* clue.c */
const char *clue_group(const struct clue *clue, const char *name);
/* A group such as 4096, 154116kB, 47M or 1.7 GB, in bytes; UNKNOWN_SIZE without it. */
int64_t clue_size(const struct clue *clue, const char *name);
/* Whether it was read from a file that a user handed over, rather than by an agent. */
bool clue_from_user(const struct clue *clue);
/* Below 0 if `a` came first, and 0 if that cannot be told. */
int clue_order(const struct clue *a, const struct clue *b);
/* Whether `a` is the better account of a failure. */
bool clue_outranks(const struct clue *a, const struct clue *b);
/* Whether both have a date, or were pasted together. */
bool clues_share_a_clock(const struct clue *a, const struct clue *b);

/* kernel.c: gives each kill its cause and, where it can, its container. */
void kernel_read_kills(struct inquiry *inquiry);

/* parties.c */
void parties_sort_clues(struct inquiry *inquiry);
bool party_is_master(const struct party *party);

/* gc.c */
void gc_weigh(struct party *party);

/* failures.c */
void failures_find(struct inquiry *inquiry);
void failure_add_clue(struct inquiry *inquiry, struct failure *failure, struct clue *clue);
/* Whether an ordinary exception that a user pasted beside it can be the reason that it lacks. */
bool failure_may_be_thrown(const struct inquiry *inquiry, const struct failure *failure, const struct clue *trace);
/* How far a time is from the failure; 0 if either is unknown. */
int64_t failure_distance(const struct failure *failure, int64_t time_ms);
/* Whether two logs could be telling of one moment in different time zones. */
bool is_zone_shift(int64_t distance_ms);

/* joins.c */
void failures_join(struct inquiry *inquiry);

/* kills.c: the figures of a memory kill, and what they say. */
void kill_learn_limit(struct party *party);
void kill_describe(const struct failure *failure, struct report *report, struct incident *incident);

/* outsiders.c: where a JVM outside any container ran out of memory, says which and what to do. False otherwise. */
bool outsider_describe(const struct failure *failure, struct report *report, struct incident *incident);

/* missing.c: what would settle the incident, less what the evidence already holds. */
void missing_describe(struct inquiry *inquiry, const struct failure *failure, struct report *report,
                      struct incident *incident);

/* incidents.c */
void incidents_tell(struct inquiry *inquiry, struct report *report);
void incident_explain(struct report *report, struct incident *incident, const char *format, ...) PRINTF_LIKE(3);
void clue_cite(const struct clue *clue, struct report *report, struct statement *statement);
