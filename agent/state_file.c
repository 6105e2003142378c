#include "agent/state_file.h"

#include <inttypes.h>

#include "common/file.h"
#include "common/map.h"

#define CHECKSUM_LINE "checksum %016" PRIx64 "\n"
enum { CHECKSUM_LINE_BYTES = sizeof "checksum \n" - 1 + 16, STATE_FILE_MAX = 256 * 1024 * 1024 };

int state_file_write(int dir_fd, const char *name, unsigned format, struct str content)
{
    AUTO_BUF text = {0};
    buf_printf(&text, "killwatch %s %u\n", name, format);
    buf_add(&text, content);
    buf_printf(&text, CHECKSUM_LINE, hash_bytes(buf_view(&text)));
    return file_replace(dir_fd, name, buf_view(&text), 0600);
}

int state_file_read(int dir_fd, const char *name, unsigned format, struct buf *content, struct error *error)
{
    AUTO_BUF text = {0};
    int r = file_read(dir_fd, name, STATE_FILE_MAX, &text);
    if (r == -EFBIG)
        return error_set(error, r, "the state file '%s' is larger than 256 MiB; remove it to start without it", name);
    if (r < 0)
        return error_set(error, r, "cannot read the state file '%s': %s", name, strerror(-r));

    struct str body = str_head(buf_view(&text), text.length - MIN(text.length, CHECKSUM_LINE_BYTES));
    AUTO_FREE char *checksum = xasprintf(CHECKSUM_LINE, hash_bytes(body));
    uint64_t written_format;
    if (!str_ends(buf_view(&text), checksum) || !str_eat(&body, "killwatch ") || !str_eat(&body, name) ||
        !str_eat(&body, " ") || !str_eat_u64(&body, 10, &written_format) || !str_eat(&body, "\n"))
        return error_set(error, -EBADMSG, "the state file '%s' is damaged", name);
    if (written_format > format)
        return error_set(error, -EPROTONOSUPPORT,
                         "the state file '%s' is from a newer killwatch. Upgrade, or use another --state-dir.", name);
    buf_add(content, body);
    return 0;
}
