/* Which processes belong to which container. */
#include "agent/watch/monitor_state.h"
#include "collectors/proc/smaps.h"
#include "common/file.h"

/* Catches what the pid counter cannot: a process that moves into a container's place late, or a whole lap of pids. */
#define SWEEP_INTERVAL_MS (2 * MINUTE_MS)
/* A new process gets a look on every tick at first, then at doubling intervals. */
#define CANDIDATE_EAGER_MS (3 * SECOND_MS)
#define CANDIDATE_LIFE_MS (30 * SECOND_MS)
#define MAX_BYSTANDER (32 * MIB)

enum {
    MAX_HELD_DESCRIPTORS = 16, /* for each container */
    IDLE_SHELL_SAMPLES = 16,   /* the shell that waits for a JVM is measured once in so many samples */
};

static bool is_shell(struct str name)
{
    return str_is(name, "bash") || str_is(name, "sh") || str_is(name, "dash");
}

/* A script that is named java has that process name too, but its interpreter comes first on the command line. */
static bool is_java(const struct process_stat *stat, struct str cmdline)
{
    struct str program;
    return process_parse_program(cmdline, &program) &&
           (str_is(program, "java") || (streq(stat->name, "java") && !is_shell(program)));
}

static const struct place *yarn_place(const struct tracked *container)
{
    return container->place.container ? &container->place : NULL;
}

/* The living member with this pid, checked against /proc: the pid may be another process's by now. */
static struct member *living_member(const struct monitor *monitor, int64_t pid)
{
    struct member *member = map_get(&monitor->members, MAP_KEY(pid));
    struct process_stat stat;
    if (!member || member->stat.dead || process_read_stat(pid, &stat) < 0)
        return NULL;
    return stat.start_ticks == member->stat.start_ticks ? member : NULL;
}

static void member_free(struct monitor *monitor, struct member *member)
{
    if (map_get(&monitor->members, MAP_KEY(member->stat.pid)) == member)
        (void)map_remove(&monitor->members, MAP_KEY(member->stat.pid));
    close_pointee(&member->statm_fd);
    free(member);
}

void tree_done(struct monitor *monitor, struct tracked *container)
{
    VEC_EACH (member, &container->members)
        member_free(monitor, *member);
    VEC_EACH (member, &container->departed)
        member_free(monitor, *member);
    free(container->members.items);
    free(container->departed.items);
}

static struct member *take_item(member_list *list, size_t index)
{
    struct member *member = list->items[index];
    memmove(&list->items[index], &list->items[index + 1], (--list->count - index) * sizeof list->items[0]);
    return member;
}

/* The dead are remembered because the kernel's kill line has only a pid. It kills large ones, so the small go first. */
static void depart(struct monitor *monitor, struct tracked *container, size_t index)
{
    struct member *member = take_item(&container->members, index);
    member->stat.dead = true;
    /* A tick can take long on a host that is out of memory. */
    member->gone_ms = MAX(monitor->now_ms, clock_now_ms() - monitor->clock_shift_ms);
    close_pointee(&member->statm_fd);
    if (member == container->jvm) {
        container->jvm = NULL;
        container->jvm_ended_ms = monitor->now_ms;
    }

    member_list *departed = &container->departed;
    if (departed->count == MAX_DEPARTED) {
        size_t smallest = 0;
        for (size_t i = 1; i < MAX_DEPARTED / 2; i++)
            if (departed->items[i]->stat.size.resident < departed->items[smallest]->stat.size.resident)
                smallest = i;
        member_free(monitor, take_item(departed, smallest));
    }
    *VEC_PUSH(NULL, departed) = member;
}

static void take_jvm(struct monitor *monitor, struct member *member, int process_fd, struct str cmdline)
{
    struct tracked *container = member->container;
    container->jvm = member;
    launch_done(&container->launch);
    launch_take(&container->launch, member->stat.pid, process_fd, yarn_place(container), cmdline);
    close_pointee(&container->hsperf_fd);
    container->counters = JVM_COUNTERS_UNKNOWN;
    container->counters_due_ms = container->estimated_limit = 0;
    tracked_notify(monitor, container, EVENT_CHANGED);
}

/* A helper that outlives the JVM does not take its place, but the next JVM that the container's script starts does. */
static bool may_become_jvm(const struct member *member)
{
    const struct tracked *container = member->container;
    return !container->jvm && member->first_seen_ms >= container->jvm_ended_ms;
}

static void find_cgroup(struct tracked *container, int process_fd)
{
    AUTO_BUF directory = {0};
    if (!container->cgroup_dir && container->place.container &&
        cgroup_find_directory(process_fd, container->place.container, &directory) == 0)
        container->cgroup_dir = xstrdup(buf_text(&directory));
}

static struct member *join(struct monitor *monitor, struct tracked *container, const struct process_stat *stat,
                           int process_fd, struct str cmdline)
{
    if (container->members.count == MAX_MEMBERS) {
        container->overfull = true;
        return NULL;
    }
    if (container->members.count == 0) {
        if (container->started_ms == 0)
            container->started_ms = monitor->now_ms - process_age_ms(stat->start_ticks);
        container->ended_ms = 0;
        *VEC_PUSH(NULL, &monitor->live) = container;
        tracked_notify(monitor, container, EVENT_APPEARED);
    }

    bool hold = container->members.count < MAX_HELD_DESCRIPTORS;
    struct member *member = xmalloc(sizeof *member);
    *member = (struct member){
        .container = container,
        .stat = *stat,
        .statm_fd = hold ? openat(process_fd, "statm", O_RDONLY | O_CLOEXEC) : -1,
        .first_seen_ms = monitor->now_ms,
        .last_seen_ms = monitor->now_ms,
    };
    *VEC_PUSH(NULL, &container->members) = member;
    map_put(&monitor->members, MAP_KEY(stat->pid), member);

    if (container->members.count == 1 || !container->jvm)
        find_cgroup(container, process_fd);
    if (may_become_jvm(member) && is_java(stat, cmdline))
        take_jvm(monitor, member, process_fd, cmdline);
    return member;
}

static bool has_session(const struct tracked *container, int64_t session)
{
    VEC_EACH (member, &container->members)
        if ((*member)->stat.session == session)
            return true;
    return false;
}

/* YARN would not count someone's shell in the working directory, nor a daemon that the container left behind. */
static bool admits_by_place(const struct monitor *monitor, const struct tracked *container,
                            const struct process_stat *stat, bool java)
{
    if (container->members.count > 0)
        return has_session(container, stat->session) || (java && !container->launch.pid);
    return container->ended_ms == 0 || monitor->now_ms - process_age_ms(stat->start_ticks) > container->sampled_ms;
}

/* Until it calls exec, a child that a JVM is spawning shows the JVM's whole size. */
static bool is_being_spawned(const struct process_stat *stat, const struct member *parent)
{
    struct process_stat other;
    if (!stat->forked)
        return false;
    if (parent)
        return parent == parent->container->jvm || streq(parent->stat.name, "java");
    return process_read_stat(stat->parent, &other) == 0 && streq(other.name, "java");
}

/* False if the process deserves another look later. */
static bool consider(struct monitor *monitor, const struct process_stat *stat)
{
    struct member *parent = living_member(monitor, stat->parent);
    struct member *relative = parent ?: living_member(monitor, stat->session);
    if (!relative && monitor->one_tree)
        return true;
    if (is_being_spawned(stat, parent))
        return false;
    AUTO_CLOSE int process_fd = process_open(stat->pid, stat->start_ticks, NULL);
    if (process_fd < 0)
        return process_fd == -ESRCH;

    AUTO(arena_done) struct arena arena = {0};
    struct place place = {0};
    int r = relative ? 0 : place_of_process(&arena, process_fd, &monitor->local_dirs, &place);
    monitor->hidden += r == -EACCES;
    if (r < 0)
        return false;

    AUTO_BUF cmdline = {0};
    if (!relative || !relative->container->jvm) {
        r = file_read(process_fd, "cmdline", MAX_CMDLINE, &cmdline);
        if (r != -EFBIG && cmdline.length == 0)
            return false; /* in the middle of an exec */
    }
    if (relative) {
        (void)join(monitor, relative->container, stat, process_fd, buf_view(&cmdline));
        return true;
    }

    if (place_is_launcher(str_of(stat->name), buf_view(&cmdline)))
        return false;
    struct tracked *container = tracked_get(monitor, &place);
    if (!admits_by_place(monitor, container, stat, is_java(stat, buf_view(&cmdline))))
        return false;
    struct member *member = join(monitor, container, stat, process_fd, buf_view(&cmdline));
    if (member)
        member->by_place = true;
    return true;
}

struct sighting {
    struct process_stat stat;
    struct candidate candidate;
    bool swept;
};
typedef VEC(struct sighting) sighting_list;

static void look_again(struct monitor *monitor, struct candidate candidate)
{
    int64_t age_ms = monitor->now_ms - candidate.first_seen_ms;
    candidate.due_ms = monitor->now_ms + (age_ms < CANDIDATE_EAGER_MS ? 0 : age_ms);
    if (age_ms < CANDIDATE_LIFE_MS)
        *VEC_PUSH(NULL, &monitor->candidates) = candidate;
}

static void sight(struct monitor *monitor, struct candidate candidate, bool swept, sighting_list *sightings)
{
    struct process_stat stat;
    int r = process_read_stat(candidate.pid, &stat);
    /* A pid is handed out a moment before /proc shows it. */
    bool just_issued = !swept && candidate.due_ms == 0;
    if (r < 0 && (just_issued || (r != -ENOENT && r != -ESRCH)))
        look_again(monitor, candidate);
    if (r < 0)
        return;

    const struct member *known = map_get(&monitor->members, MAP_KEY(candidate.pid));
    if (known && known->stat.start_ticks == stat.start_ticks)
        return;
    if (known)
        (void)map_remove(&monitor->members, MAP_KEY(candidate.pid));
    if (!stat.dead && !stat.thread && !stat.kernel)
        *VEC_PUSH(NULL, sightings) = (struct sighting){stat, candidate, swept};
}

static int by_start(const void *a, const void *b)
{
    const struct process_stat *x = &((const struct sighting *)a)->stat, *y = &((const struct sighting *)b)->stat;
    int64_t order = x->start_ticks != y->start_ticks ? x->start_ticks - y->start_ticks : x->pid - y->pid;
    return (order > 0) - (order < 0);
}

static void sight_all(struct monitor *monitor, sighting_list *sightings)
{
    __typeof__(monitor->candidates) waiting = TAKE(monitor->candidates, (__typeof__(monitor->candidates)){0});
    VEC_EACH (candidate, &waiting)
        if (candidate->due_ms > monitor->now_ms)
            *VEC_PUSH(NULL, &monitor->candidates) = *candidate;
        else
            sight(monitor, *candidate, false, sightings);
    free(waiting.items);

    bool sweep = monitor->now_ms >= monitor->sweep_due_ms || monitor->cursor.last_pid <= 0;
    pid_list pids = {0};
    if (pid_cursor_next(&monitor->cursor, sweep, &pids) == 0 && sweep) {
        monitor->sweep_due_ms = monitor->now_ms + SWEEP_INTERVAL_MS;
        monitor->hidden = 0;
    }
    VEC_EACH (pid, &pids) {
        const struct member *known = map_get(&monitor->members, MAP_KEY(*pid));
        if (sweep && known && !known->stat.dead)
            continue;
        if (known && known->stat.dead && !sweep)
            (void)map_remove(&monitor->members, MAP_KEY(*pid));
        sight(monitor, (struct candidate){*pid, monitor->now_ms, 0}, sweep, sightings);
    }
    free(pids.items);
}

void tree_discover(struct monitor *monitor)
{
    sighting_list sightings = {0};
    sight_all(monitor, &sightings);
    /* Parents first. */
    if (sightings.count > 1)
        qsort(sightings.items, sightings.count, sizeof sightings.items[0], by_start);
    int64_t previous = 0;
    VEC_EACH (sighting, &sightings) {
        if (TAKE(previous, sighting->stat.pid) == sighting->stat.pid || consider(monitor, &sighting->stat))
            continue;
        if (!sighting->swept || process_age_ms(sighting->stat.start_ticks) < CANDIDATE_EAGER_MS)
            look_again(monitor, sighting->candidate);
    }
    free(sightings.items);
}

/* Outside YARN, a cgroup is a tree's own if nothing of any size shares it. */
static void claim_cgroup(const struct monitor *monitor, struct tracked *container, int process_fd)
{
    AUTO_BUF directory = {0};
    AUTO_BUF pids = {0};
    if (cgroup_find_directory(process_fd, NULL, &directory) < 0)
        return;
    AUTO_FREE char *list = xasprintf("%s/cgroup.procs", buf_text(&directory));
    if (file_read(AT_FDCWD, list, CGROUP_MAX_FILE, &pids) < 0)
        return;
    AUTO(arena_done) struct arena arena = {0};
    pid_list sharers = pids_parse(&arena, buf_view(&pids));
    VEC_EACH (pid, &sharers) {
        struct process_stat stat;
        if (*pid != getpid() && !map_get(&monitor->members, MAP_KEY(*pid)) && process_read_stat(*pid, &stat) == 0 &&
            stat.size.resident > MAX_BYSTANDER)
            return;
    }
    container->cgroup_dir = xstrdup(buf_text(&directory));
}

int tree_adopt(struct monitor *monitor, int64_t pid)
{
    struct process_stat stat;
    int r = process_read_stat(pid, &stat);
    if (r < 0 || stat.thread || stat.kernel)
        return r < 0 && r != -ENOENT ? r : -ESRCH;
    AUTO_CLOSE int process_fd = process_open(pid, stat.start_ticks, NULL);
    if (process_fd < 0)
        return process_fd;
    AUTO_BUF cmdline = {0};
    (void)file_read(process_fd, "cmdline", MAX_CMDLINE, &cmdline);
    struct tracked *container = tracked_get(monitor, &(struct place){0});
    struct member *root = join(monitor, container, &stat, process_fd, buf_view(&cmdline));
    /* A JVM with a launcher of its own has any name. */
    AUTO_BUF library = {0};
    uint64_t inode;
    if (root && !container->jvm && cmdline.length && maps_find_file(process_fd, "/libjvm.so", &library, &inode) == 0)
        take_jvm(monitor, root, process_fd, buf_view(&cmdline));
    tree_discover(monitor);
    claim_cgroup(monitor, container, process_fd);
    return 0;
}

/* A change of virtual size may mean an exec. False if the member turns out to be the NodeManager's. */
static bool identify_again(struct monitor *monitor, struct member *member)
{
    struct process_stat stat, before = member->stat;
    AUTO_CLOSE int process_fd = process_open(before.pid, before.start_ticks, &stat);
    if (process_fd < 0)
        return true;
    member->stat = stat;
    member->stat.size = before.size;
    if (!may_become_jvm(member))
        return true;

    AUTO_BUF cmdline = {0};
    (void)file_read(process_fd, "cmdline", MAX_CMDLINE, &cmdline);
    if (member->by_place && place_is_launcher(str_of(stat.name), buf_view(&cmdline)))
        return false;
    find_cgroup(member->container, process_fd);
    if (is_java(&stat, buf_view(&cmdline)))
        take_jvm(monitor, member, process_fd, buf_view(&cmdline));
    return true;
}

static int read_size(const struct member *member, struct process_size *ret)
{
    if (member->statm_fd >= 0)
        return process_read_size(member->statm_fd, ret);
    struct process_stat stat;
    int r = process_read_stat(member->stat.pid, &stat);
    if (r == -ENOENT || (r == 0 && (stat.dead || stat.start_ticks != member->stat.start_ticks)))
        return -ESRCH;
    if (r == 0)
        *ret = stat.size;
    return r;
}

/* False if it is a member no longer. */
static bool measure(struct monitor *monitor, struct member *member)
{
    struct process_size size = {0};
    int r = read_size(member, &size);
    if (r < 0)
        return r != -ESRCH;
    bool remapped = size.virtual_size != member->stat.size.virtual_size;
    member->stat.size = size;
    /* An exec between the reading of its name and of its command line leaves a JVM with its shell's name. */
    bool is_known = member == member->container->jvm && streq(member->stat.name, "java");
    return !remapped || is_known || identify_again(monitor, member);
}

/* YARN counts an orphan only if its session's leader is in the tree. Parents come before their children here. */
static void drop_strays(struct monitor *monitor, struct tracked *container)
{
    for (size_t i = 0; i < container->members.count;) {
        const struct member *member = container->members.items[i];
        struct process_stat stat;
        bool attached = member->by_place || member == container->jvm || process_read_stat(member->stat.pid, &stat) < 0;
        for (size_t j = 0; j < i && !attached; j++) {
            const struct process_stat *older = &container->members.items[j]->stat;
            attached = older->pid == stat.parent || older->session == stat.session;
        }
        if (attached)
            i++;
        else
            depart(monitor, container, i);
    }
}

bool tree_measure(struct monitor *monitor, struct tracked *container, struct process_size *ret_total)
{
    member_list *members = &container->members;
    size_t before = members->count;
    /* The youngest first, so that the shell is looked at in the sample in which its JVM is found dead. */
    for (size_t i = members->count; i-- > 0;) {
        struct member *member = members->items[i];
        bool waits = container->jvm && member->stat.pid == container->jvm->stat.parent &&
                     container->samples % IDLE_SHELL_SAMPLES != 0 && is_shell(str_of(member->stat.name));
        if (waits || measure(monitor, member))
            member->last_seen_ms = monitor->now_ms;
        else
            depart(monitor, container, i);
    }
    if (members->count < before)
        drop_strays(monitor, container);

    *ret_total = (struct process_size){0};
    VEC_EACH (member, members) {
        ret_total->resident += (*member)->stat.size.resident;
        ret_total->virtual_size += (*member)->stat.size.virtual_size;
    }
    return members->count < before;
}

struct member *tree_main(const struct tracked *container)
{
    struct member *main = container->jvm;
    if (!main)
        VEC_EACH (member, &container->members)
            if (!main || (*member)->stat.size.resident > main->stat.size.resident)
                main = *member;
    return main;
}
