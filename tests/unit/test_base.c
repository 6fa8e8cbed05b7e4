#include "core/base/bisect.h"
#include "core/base/random.h"
#include "core/base/text.h"
#include "core/base/timestamp.h"
#include "tests/unit/unit.h"
#include <string.h>
#include <time.h>

SD_TEST(a_map_agrees_with_an_array)
{
    enum { KEYS = 500 };
    uint32_t model[KEYS];
    struct sd_map map = {0};
    uint64_t seed = 1;
    memset(model, 0xff, sizeof model);
    for (uint32_t step = 0; step < 20000; step++) {
        uint32_t key = sd_random_below(&seed, KEYS), probe = sd_random_below(&seed, KEYS);
        model[key] = step % 3 ? step : SD_NONE;
        if (step % 3)
            *sd_map_slot(&map, key / 8, key % 8) = step;
        else
            sd_map_remove(&map, key / 8, key % 8);
        assert_int_equal(sd_map_get(&map, probe / 8, probe % 8), model[probe]);
    }
    sd_map_free(&map);
}

SD_TEST(dates_agree_with_the_c_library)
{
    static const char *const spellings[] = {"%Y-%m-%dT%H:%M:%SZ", "%Y/%m/%d %H:%M:%S",
                                            "%d.%m.%Y %H:%M:%S", "%d/%b/%Y:%H:%M:%S +0000",
                                            "%a %b %e %H:%M:%S %Y"};
    uint64_t seed = 1;
    for (int i = 0; i < 5000; i++) {
        time_t seconds = sd_random_below(&seed, 4000000000U);
        struct tm parts;
        char text[64];
        int64_t ns;
        size_t length = strftime(text, sizeof text, spellings[i % 5], gmtime_r(&seconds, &parts));
        assert_true(sd_parse_timestamp(text, length, &ns));
        assert_int_equal(ns, seconds * SD_SECOND);
    }
    int64_t ns;
    assert_false(sd_parse_timestamp("2023-02-29", 10, &ns));
}

SD_TEST(numbers_are_read_exactly)
{
    int64_t value;
    assert_true(sd_parse_decimal("1700000000123456.789", 20, 3, &value));
    assert_int_equal(value, 1700000000123456789);
    assert_false(sd_parse_decimal("1e19", 4, 0, &value));
    assert_true(sd_parse_duration("1h30m", 5, &value));
    assert_int_equal(value, 5400 * SD_SECOND);
    assert_false(sd_parse_duration("5", 1, &value));
}

SD_TEST(figures_round_into_the_next_unit)
{
    assert_string_equal(sd_duration(13.44e6).text, "13.4 ms");
    assert_string_equal(sd_duration(999.96e6).text, "1.00 s");
    assert_string_equal(sd_count(1234567).text, "1,234,567");
    assert_string_equal(sd_change(0.47).text, "+47%");
    assert_string_equal(sd_change(1599).text, "×1,600");
}

SD_TEST(any_bytes_become_harmless_and_fit)
{
    uint64_t seed = 1;
    for (int trial = 0; trial < 3000; trial++) {
        char bytes[13] = {0};
        sd_buffer out = {0};
        int columns = 1 + trial % 20;
        for (size_t i = 0; i + 1 < sizeof bytes; i++)
            bytes[i] = (char)(1 + sd_random_below(&seed, 255));
        assert_in_range(sd_append_fitted(&out, bytes, columns), 0, columns);
        for (size_t at = 0, size; at < out.count; at += size) {
            uint32_t code;
            assert_true(size = sd_utf8_decode(out.at + at, out.count - at, &code));
            assert_true(code >= 0x20 && (code < 0x7f || code >= 0xa0));
        }
        SD_FREE(out);
    }
}

SD_TEST(bisection_finds_every_border)
{
    for (size_t count = 0; count < 20; count++)
        for (size_t border = 0; border <= count; border++) {
            SD_BISECT(found, count, found < border);
            assert_int_equal(found, border);
        }
}

SD_TEST(arrays_are_searched_filtered_and_joined)
{
    SD_SCOPED sd_rows rows = {0}, more = {0};
    assert_null(SD_FIND(row, rows, *row == 0));
    for (uint32_t i = 0; i < 10; i++)
        SD_PUSH(more, i);
    SD_PUSH_ALL(rows, more);
    SD_PUSH_ALL(rows, more);
    assert_ptr_equal(SD_FIND(row, rows, *row > 6), &rows.at[7]);
    assert_null(SD_FIND(row, rows, *row > 9));
    SD_KEEP(row, rows, *row % 4 == 1);
    assert_int_equal(rows.count, 6);
    assert_memory_equal(rows.at, ((uint32_t[]){1, 5, 9, 1, 5, 9}), 6 * sizeof *rows.at);
}

SD_TEST(a_map_counts_each_key_apart)
{
    SD_SCOPED_BY(sd_map_free) struct sd_map counts = {0};
    for (uint32_t i = 0; i < 30; i++)
        assert_int_equal(sd_map_count(&counts, i % 3, 0), i / 3 + 1);
}

SD_SUITE(base, cmocka_unit_test(arrays_are_searched_filtered_and_joined),
         cmocka_unit_test(a_map_counts_each_key_apart),
         cmocka_unit_test(bisection_finds_every_border),
         cmocka_unit_test(a_map_agrees_with_an_array),
         cmocka_unit_test(dates_agree_with_the_c_library),
         cmocka_unit_test(numbers_are_read_exactly),
         cmocka_unit_test(figures_round_into_the_next_unit),
         cmocka_unit_test(any_bytes_become_harmless_and_fit))
