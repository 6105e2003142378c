/* Log lines that a collector, a logging layout or a REST API has put into JSON. */
#pragma once

#include "common/buf.h"

enum { JSON_LINE_MAX = 512 * 1024 };

/*
 * Takes a JSON value on one line, or one line of an indented document. Appends its messages as the lines that they
 * were, after its time and its short fields. False, with nothing appended, for anything else.
 */
bool json_line_decode(struct str line, struct buf *out);
/* Nearly all of a Spark event log tells of work that goes well. Such a line is searched as it is, without decoding. */
bool json_line_is_routine(struct str line);
/*
 * For each line in turn: whether it is inside an object or list that has a secret's name. Decoded, it would lose the
 * shape that redaction knows it by. `depth` starts at 0.
 */
bool json_line_is_under_secret(struct str line, ptrdiff_t *depth);
