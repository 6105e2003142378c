/* Where a secret value ends. */
#pragma once

#include "reports/secrets/line.h"

/* Marks this part of the line unless it is harmless, and returns `end`. */
size_t hide(struct line *line, size_t start, size_t end);
/* Hides the value that starts here, and returns its end. */
size_t hide_value(struct line *line, size_t start, bool allows_spaces);
bool ends_value(const struct line *line, size_t position, bool allows_spaces);
/* Where the string that opens here closes, or 0. */
size_t closing_quote(const struct line *line, size_t open, size_t length);
/* Where `bracket` next stands, or 0 if that is not near. */
size_t closing_bracket(const struct line *line, size_t open, const char *bracket);
bool starts_setting(const struct line *line, size_t position);
/* An argument that follows --password and is not its value. A password may start with a dash too. */
bool starts_option(const struct line *line, size_t position);
