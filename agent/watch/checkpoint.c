#include "agent/watch/checkpoint.h"

#include "agent/state_file.h"

#define POSITIONS_FILE "checkpoint"
#define LEDGER_FILE "ledger"

enum { POSITIONS_FORMAT = 1, LEDGER_FORMAT = 1, UNSAVED_MS = 3000, INTERVAL_MS = 30000, STEP_MS = 50 };

/* Damage is survived: reports are named so that shipping one again is harmless. */
static int read_state(int state_fd, const char *name, unsigned format, struct buf *content, struct error *error)
{
    int r = state_file_read(state_fd, name, format, content, error);
    if (r == -EBADMSG)
        log_warning("%s, so the logs that are still there are read again", error->message);
    else if (r == -EFBIG)
        log_warning("the state file '%s' is too large, so the logs that are still there are read again", name);
    return r == 0 ? 1 : r == -ENOENT || r == -EBADMSG || r == -EFBIG ? 0 : r;
}

int checkpoint_restore(struct checkpoint *checkpoint, struct buf *saved, struct error *error)
{
    AUTO_BUF ledger = {0};
    int r = read_state(checkpoint->state_fd, LEDGER_FILE, LEDGER_FORMAT, &ledger, error);
    if (r < 0)
        return r;
    ledger_parse(&checkpoint->judge->ledger, buf_view(&ledger));
    return read_state(checkpoint->state_fd, POSITIONS_FILE, POSITIONS_FORMAT, saved, error);
}

bool checkpoint_is_due(const struct checkpoint *checkpoint, int64_t steady_ms)
{
    int64_t unsaved_since_ms = checkpoint->judge->dossiers->unsaved_since_ms;
    return !checkpoint->waiting && (steady_ms - checkpoint->taken_ms >= INTERVAL_MS ||
                                    (unsaved_since_ms && steady_ms - unsaved_since_ms >= UNSAVED_MS));
}

void checkpoint_begin(struct checkpoint *checkpoint)
{
    struct dossiers *dossiers = checkpoint->judge->dossiers;
    MAP_EACH (entry, &dossiers->containers) {
        struct dossier *dossier = entry->value;
        dossier->holds_checkpoint = dossier->unsaved || dossier->due_ms;
    }
    dossiers->unsaved_since_ms = 0;
    checkpoint->taken_ms = clock_steady_ms();
    checkpoint->waiting = true;
}

static int save_ledger(struct checkpoint *checkpoint)
{
    struct ledger *ledger = &checkpoint->judge->ledger;
    if (!ledger->unsaved)
        return 0;
    AUTO_BUF text = {0};
    ledger_prune(ledger);
    ledger_format(ledger, &text);
    int r = state_file_write(checkpoint->state_fd, LEDGER_FILE, LEDGER_FORMAT, buf_view(&text));
    ledger->unsaved = r < 0;
    return r;
}

/* Returns how many still hold the checkpoint. The judge releases those that are due. */
static int save_dossiers(struct dossiers *dossiers, bool hurry)
{
    int64_t started_ms = clock_steady_ms();
    int holding = 0;
    MAP_EACH (entry, &dossiers->containers) {
        struct dossier *dossier = entry->value;
        if (dossier->holds_checkpoint && !dossier->due_ms && (hurry || clock_steady_ms() - started_ms < STEP_MS)) {
            int r = dossier->unsaved ? dossier_flush(dossiers, dossier) : 0;
            if (r < 0)
                return r;
            dossier->holds_checkpoint = false;
        }
        holding += dossier->holds_checkpoint;
    }
    return holding;
}

static int advance(struct checkpoint *checkpoint, bool hurry)
{
    int r = save_ledger(checkpoint);
    if (r < 0 || !checkpoint->waiting || (r = save_dossiers(checkpoint->judge->dossiers, hurry)) != 0)
        return MIN(r, 0);

    struct str positions = buf_view(&checkpoint->positions);
    uint64_t hash = hash_bytes(positions);
    if (hash != checkpoint->written_hash &&
        (r = state_file_write(checkpoint->state_fd, POSITIONS_FILE, POSITIONS_FORMAT, positions)) < 0)
        return r;
    checkpoint->written_hash = hash;
    checkpoint->waiting = false;
    buf_done(&checkpoint->positions);
    return 0;
}

int checkpoint_advance(struct checkpoint *checkpoint, bool hurry)
{
    int r = advance(checkpoint, hurry);
    if (r < 0 && !checkpoint->failing)
        log_warning("cannot save the agent's state in %s: %s. It keeps watching, and keeps trying.",
                    checkpoint->judge->dossiers->setup->config.state_dir, strerror(-r));
    checkpoint->failing = r < 0;
    return r;
}
