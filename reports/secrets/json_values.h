/* Under a secret's name, all values of a JSON object or list are secret. Their names are not. */
#pragma once

#include "reports/secrets/line.h"

/* For the object or list that opens here, as far as it is JSON. Both return where the scan goes on. */
size_t json_values_mark(struct line *line, size_t open);
/* For one that an earlier line left open. */
size_t json_values_resume(struct line *line);
