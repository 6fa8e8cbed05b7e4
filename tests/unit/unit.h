/* cmocka, with suites that register themselves:
 *   SD_SUITE(map, cmocka_unit_test(finds_what_was_added), ...)
 * `unit-tests NAME...` runs the suites named, or all. */
#pragma once
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <math.h>

void sd_register_suite(const char *name, const struct CMUnitTest *tests, size_t count);

#define SD_SUITE(name, ...)                                              \
    __attribute__((constructor)) static void register_##name(void)       \
    {                                                                    \
        static const struct CMUnitTest tests[] = {__VA_ARGS__};          \
        sd_register_suite(#name, tests, sizeof(tests) / sizeof(*tests)); \
    }

#define SD_TEST(name) static void name(void **state __attribute__((unused)))

#define assert_near(value, expected, tolerance)                        \
    do {                                                               \
        double got_ = (double)(value), wanted_ = (double)(expected);   \
        if (!(fabs(got_ - wanted_) <= (tolerance)))                    \
            fail_msg("%s is %.12g, not %.12g", #value, got_, wanted_); \
    } while (0)
