#include "core/base/memory.h"
#include "tests/unit/unit.h"
#include <locale.h>
#include <string.h>

struct suite {
    const char *name;
    const struct CMUnitTest *tests;
    size_t count;
};
static SD_VEC(struct suite) suites;

void sd_register_suite(const char *name, const struct CMUnitTest *tests, size_t count)
{
    SD_PUSH(suites, (struct suite){name, tests, count});
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    int failed = 0, run = 0;
    SD_EACH (suite, suites) {
        bool chosen = argc == 1;
        for (int i = 1; i < argc; i++)
            chosen |= !strcmp(argv[i], suite->name);
        if (chosen) {
            failed += _cmocka_run_group_tests(suite->name, suite->tests, suite->count, NULL, NULL);
            run++;
        }
    }
    return failed || !run;
}
