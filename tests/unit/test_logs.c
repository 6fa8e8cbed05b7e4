#include "core/base/random.h"
#include "core/base/timestamp.h"
#include "core/logs/aliases.h"
#include "core/logs/report.h"
#include "tests/unit/unit.h"

static void add(struct sd_logs *logs, int64_t time_ns, const char *text)
{
    sd_logs_add(logs, &(struct sd_log_entry){.raw = sd_chars_of(text),
                                             .message = sd_chars_of(text),
                                             .time_ns = time_ns,
                                             .line = logs->count + 1});
}

static struct sd_logs *begin_logs(void)
{
    struct sd_logs *logs = sd_logs_new(NULL);
    sd_logs_begin_file(logs, "a.log");
    return logs;
}

struct memory_spill {
    struct sd_spill spill;
    sd_buffer bytes;
    unsigned writes;
};

/* Every third page finds no room. */
static bool spill_write(struct sd_spill *self, const void *bytes, size_t length, uint64_t *place)
{
    struct memory_spill *memory = (struct memory_spill *)self;
    *place = memory->bytes.count;
    sd_append(&memory->bytes, bytes, length);
    return ++memory->writes % 3 != 0;
}

static void spill_read(struct sd_spill *self, uint64_t place, void *bytes, size_t length)
{
    memcpy(bytes, ((struct memory_spill *)self)->bytes.at + place, length);
}

SD_TEST(a_tape_gives_back_any_stretch_whether_spilled_or_not)
{
    enum { WORDS = 3 << 19 };
    struct memory_spill memory = {.spill = {spill_write, spill_read}};
    struct sd_tape tape = {.spill = &memory.spill};
    struct sd_tape_window window = {0};
    uint64_t seed = 1, *words = SD_NEW(uint64_t, WORDS);
    for (size_t i = 0; i < WORDS; i++)
        words[i] = sd_random(&seed);
    sd_tape_append(&tape, words, WORDS * sizeof *words);
    assert_true(memory.writes > 3);
    for (int i = 0; i < 300; i++) {
        size_t length = sd_random_below(&seed, 100000);
        size_t offset = sd_random_below(&seed, WORDS * sizeof *words - length);
        assert_int_equal(
            memcmp(sd_tape_view(&tape, &window, offset, length), (char *)words + offset, length),
            0);
    }
    SD_FREE(window.bytes);
    SD_FREE(memory.bytes);
    sd_tape_free(&tape);
    free(words);
}

SD_TEST(shapes_stop_growing_and_lose_no_message)
{
    enum { MESSAGES = SD_MAX_SHAPES + 5000 };
    struct sd_shapes shapes = {0};
    uint64_t counted = 0;
    for (uint32_t n = 0; n < MESSAGES; n++) {
        char text[] = "all is well zzzzz";
        for (uint32_t rest = n, at = sizeof text - 2; rest; rest /= 20)
            text[at--] = (char)('z' - rest % 20);
        sd_shapes_add(&shapes, sd_chars_of(text), false);
    }
    SD_EACH (shape, shapes.all)
        counted += shape->count;
    assert_int_equal(counted, MESSAGES);
    assert_int_equal(shapes.coarse, 5000);
    assert_int_equal(shapes.all.count, SD_MAX_SHAPES + 1);
    sd_shapes_free(&shapes);
}

SD_TEST(the_digest_has_a_sequence_for_each_window)
{
    static const char *const texts[] = {"door opened", "lamp is lit", "fan has now stopped"};
    for (uint64_t seed = 0; seed < 20; seed++) {
        struct sd_logs *logs = begin_logs();
        uint64_t random = seed, windows = 0, counted = 0;
        for (int64_t n = 0, now = 0, opened = -SD_DAY; n < 500; n++) {
            now += sd_random_below(&random, 4) * 500 * SD_MS;
            windows += now - opened > 2 * SD_SECOND;
            opened = now - opened > 2 * SD_SECOND ? now : opened;
            add(logs, now, texts[sd_random_below(&random, 3)]);
        }
        struct sd_log_groups groups;
        struct sd_log_report report;
        struct sd_error err;
        sd_log_groups_init_one(&groups, logs);
        assert_true(
            sd_log_report_build(&report, &groups, &(struct sd_log_filter){0}, 2 * SD_SECOND, &err));
        SD_EACH (sequence, report.digest.sequences)
            counted += sequence->count[SD_A];
        assert_int_equal(counted, windows);
        assert_int_equal(report.templates.count, 3);
        sd_log_report_free(&report);
        sd_log_groups_free(&groups);
        sd_logs_free(logs);
    }
}

SD_TEST(restoring_undoes_hiding)
{
    struct sd_aliases *aliases = sd_aliases_new();
    uint64_t seed = 5;
    sd_buffer hidden = {0}, restored = {0};
    /* Enough of each kind for aliases of one digit and of two. */
    for (int i = 0; i < 7000; i++) {
        uint32_t n = sd_random_below(&seed, 1 << 24);
        char *text = sd_format("user=u%u from 10.%u.%u.%u:80 read /srv/%u/x", n, n >> 16,
                               n >> 8 & 255, n & 255, n);
        hidden.count = restored.count = 0;
        sd_aliases_hide(aliases, sd_chars_of(text), &hidden);
        assert_null(strpbrk(sd_buffer_text(&hidden), "./"));
        sd_aliases_restore(aliases, sd_chars_in(&hidden), &restored);
        assert_string_equal(sd_buffer_text(&restored), text);
        free(text);
    }
    SD_FREE(hidden);
    SD_FREE(restored);
    sd_aliases_free(aliases);
}

SD_SUITE(logs, cmocka_unit_test(a_tape_gives_back_any_stretch_whether_spilled_or_not),
         cmocka_unit_test(shapes_stop_growing_and_lose_no_message),
         cmocka_unit_test(the_digest_has_a_sequence_for_each_window),
         cmocka_unit_test(restoring_undoes_hiding))
