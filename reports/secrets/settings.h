/* Finds the values of secret settings, in every syntax that names and values are written in. One pass, line by line. */
#pragma once

#include "common/str.h"

enum { SETTINGS_MAX_DEPTH = 16, SETTINGS_MAX_PATH = 256 };

/* What one line leaves open for the next. Zeroed at the start of a text. */
struct settings_scan {
    struct {
        size_t indent, path_length;
    } parents[SETTINGS_MAX_DEPTH]; /* the YAML maps that the line is in */
    size_t depth;
    char path[SETTINGS_MAX_PATH];
    bool in_block; /* lines indented beyond block_indent go on with a secret */
    size_t block_indent;
    size_t json_depth; /* brackets still open under a secret's name */
    bool in_list;      /* of "- " items, after a sentence that ended in a secret's name */
    bool in_private_key;
    bool in_login_module;              /* a JAAS entry has not reached its semicolon */
    bool after_flag;                   /* the last line ended in a flag such as --password, or in "password": */
    bool after_hidden_argument;        /* which may have been such a flag */
    bool after_backslash;              /* that continues a secret property */
    unsigned lines_for_value;          /* in which `value` is secret, because `name` or `key` said so */
    bool after_xml_name, in_xml_value; /* of a secret property */
};

/* Sets marks[i] for each byte of the line that is secret. `onward` is the line and those after it. */
void settings_mark_line(struct settings_scan *scan, struct str text, struct str onward, char *marks);
/* Whether all of the value is secret, for a name and value that are already apart. */
bool settings_is_secret(struct str name, struct str value);
