/* The portable folder's `spandiff`. It is linked statically, and starts the real program under the
 * loader and the libraries in lib/, wherever the folder has been put. */
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

static _Noreturn void give_up(const char *what)
{
    fprintf(stderr, "spandiff: %s: %s; the portable folder must be copied whole\n", what,
            strerror(errno));
    exit(2);
}

__attribute__((format(printf, 1, 2))) static char *text_of(const char *format, ...)
{
    char *text;
    va_list values;
    va_start(values, format);
    if (vasprintf(&text, format, values) < 0)
        give_up("cannot start");
    va_end(values);
    return text;
}

static char *own_folder(void)
{
    static char path[PATH_MAX];
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives this address as a number. */
    const char *started_as = (const char *)getauxval(AT_EXECFN);
    if (!realpath("/proc/self/exe", path) && !realpath(started_as, path))
        give_up("cannot find its own folder");
    return dirname(path);
}

/* Adds a folder to the end of a search path. */
static void also_search(const char *variable, const char *folder, const char *below)
{
    const char *before = getenv(variable);
    char *paths = text_of("%s%s%s%s", before ? before : "", before ? ":" : "", folder, below);
    setenv(variable, paths, 1);
    free(paths);
}

int main(int count, char **words)
{
    const char *folder = own_folder();
    if (!getenv("SPANDIFF_DATA"))
        also_search("SPANDIFF_DATA", folder, "/share/spandiff");
    also_search("TERMINFO_DIRS", folder, "/share/terminfo");
    also_search("BABELTRACE_PLUGIN_PATH", folder, "/lib/babeltrace2");
    setenv("LIBBABELTRACE2_DISABLE_PYTHON_PLUGINS", "1", 1);

    /* The loader has the program's name, since that is what ps and top will show. */
    char *loader[] = {text_of("%s/lib/spandiff", folder), "--library-path",
                      text_of("%s/lib", folder), text_of("%s/lib/spandiff.bin", folder)};
    char **command = calloc(1, sizeof loader + (size_t)(count + 1) * sizeof *words);
    if (!command)
        give_up("cannot start");
    memcpy(command, loader, sizeof loader);
    for (int i = 1; i < count; i++)
        command[sizeof loader / sizeof *loader + (size_t)i - 1] = words[i];
    execv(command[0], command);
    give_up(command[0]);
}
