/* The bounds of timelines and snapshots, which no real process reaches in a test's time. */
#include <inttypes.h>

#include "common/clock.h"
#include "common/snapshot.h"
#include "common/timeline.h"
#include "tests/unit/support.h"

#define TIB (1024 * GIB)
#define YEAR_MS (365 * DAY_MS)

TEST(the_first_warnings_and_the_latest_are_marked)
{
    struct timeline_recorder recorder = {0};
    for (int64_t last = 0; last < 10; last++) {
        struct timeline_point sample = timeline_point_at(last * SECOND_MS);
        timeline_record(&recorder, &sample);
        timeline_mark_warning(&recorder);

        AUTO(arena_done) struct arena arena = {0};
        timeline_points points;
        timeline_export(&recorder, &arena, &points);
        for (int64_t i = 0; i <= last; i++)
            assert_int_equal(points.items[i].warned, i < 3 || i == last);
    }
}

TEST(values_stop_rising_and_do_not_wrap)
{
    const struct timeline_point samples[] = {
        {0},
        {.time_ms = 13 * YEAR_MS, .resident = 4 * TIB - MIB, .virtual_size = 256 * TIB - MIB, .gc_ms = 49 * DAY_MS},
        {.time_ms = 14 * YEAR_MS, .resident = 5 * TIB, .virtual_size = 300 * TIB, .gc_ms = 50 * DAY_MS},
    };
    struct timeline_recorder recorder = {0};
    for (size_t i = 0; i < COUNT_OF(samples); i++)
        timeline_record(&recorder, &samples[i]);
    AUTO(arena_done) struct arena arena = {0};
    timeline_points points;
    timeline_export(&recorder, &arena, &points);

    const struct timeline_point *within = &samples[1], *beyond = &points.items[2];
    assert_memory_equal(&points.items[1], within, sizeof *within);
    assert_in_range(beyond->time_ms, within->time_ms, 14 * YEAR_MS - 1);
    assert_in_range(beyond->resident, within->resident, 4 * TIB);
    assert_in_range(beyond->virtual_size, within->virtual_size, 256 * TIB);
    assert_in_range(beyond->gc_ms, within->gc_ms, 50 * DAY_MS - 1);
}

/* The resident size that a stored timeline gives if it is in that column, or the parser's error. */
static int64_t stored_resident(int column, int64_t value)
{
    AUTO_BUF header = {0};
    AUTO_BUF row = {0};
    for (int i = 2; i < column; i++) {
        buf_puts(&header, "later,");
        buf_puts(&row, "0,");
    }
    AUTO_FREE char *text = xasprintf("time_ms,%sresident\n1,%s%" PRId64 "\n", buf_text(&header), buf_text(&row), value);
    AUTO(arena_done) struct arena arena = {0};
    timeline_points points;
    int r = timeline_parse(&arena, str_of(text), &points);
    return r < 0 ? r : points.items[0].resident;
}

TEST(a_stored_timeline_has_bounded_columns_and_values)
{
    assert_int_equal(stored_resident(64, GIB), GIB);
    assert_int_equal(stored_resident(65, GIB), -1);
    assert_int_equal(stored_resident(2, INT64_C(1) << 52), INT64_C(1) << 52);
    assert_int_equal(stored_resident(2, (INT64_C(1) << 52) + 1), -EBADMSG);
}

static int store_and_parse(int64_t files, struct mapping mapping)
{
    struct snapshot snapshot = {.files = files, .mappings = {&mapping, 1, 1}};
    AUTO_BUF text = {0};
    snapshot_format(&snapshot, &text);
    AUTO(arena_done) struct arena arena = {0};
    return snapshot_parse(&arena, buf_view(&text), &snapshot);
}

TEST(a_stored_snapshot_has_bounded_values)
{
    const int64_t figure = INT64_C(1) << 50, end_kib = (INT64_C(1) << 57) / KIB;
    assert_int_equal(store_and_parse(figure, (struct mapping){0, end_kib, 8 * TIB, 0}), 0);
    assert_int_equal(store_and_parse(figure + 1, (struct mapping){0, end_kib, 8 * TIB, 0}), -EBADMSG);
    assert_int_equal(store_and_parse(figure, (struct mapping){0, end_kib + 1, 8 * TIB, 0}), -EBADMSG);
    assert_int_equal(store_and_parse(figure, (struct mapping){0, end_kib, 8 * TIB + KIB, 0}), -EBADMSG);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_warnings_and_the_latest_are_marked),
        cmocka_unit_test(values_stop_rising_and_do_not_wrap),
        cmocka_unit_test(a_stored_timeline_has_bounded_columns_and_values),
        cmocka_unit_test(a_stored_snapshot_has_bounded_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
