/* The files and options that `memory` and `check` share. */
#pragma once

#include "agent/cli.h"
#include "analyzers/flink/yarn.h"

struct preflight {
    struct arena arena;
    struct flink_version version;
    struct flink_config config;
    const char *file;    /* the one that was read, or NULL */
    const char *shadow;  /* the one that this Flink would read in its place, or NULL */
    const char *refusal; /* why Flink would not load it, or NULL */
    struct yarn_limits yarn;
    bool has_yarn;
    string_list yarn_gaps; /* a sentence for each of its settings that could not be used */
};

#define AUTO_PREFLIGHT AUTO(preflight_done) struct preflight

void preflight_done(struct preflight *preflight);

/* Reads --flink, --yarn-site and the file or directory `conf`, which may be NULL, into a zeroed struct. */
int preflight_read(struct preflight *preflight, const struct cli_arguments *arguments, const char *conf,
                   struct error *error);
/* Lays killwatch's own -D options over the configuration. */
int preflight_define(struct preflight *preflight, const struct cli_arguments *arguments, struct error *error);
