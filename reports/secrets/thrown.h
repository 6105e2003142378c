/* An error that is hidden along with a secret, as in "token=abc,cause=java.lang.OutOfMemoryError", gets no verdict. */
#pragma once

#include "reports/secrets/line.h"

/* Takes the marks off the classes of Java's errors and exceptions, and off the plain words of one about memory. */
void thrown_unmark(struct line *line);
