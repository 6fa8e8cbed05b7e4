/* The preload library runs on the C library of the program that it is put into. These are the two
 * functions it uses that old releases lack: gettid came with glibc 2.30, and stat with 2.33. */
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define HIDDEN __attribute__((visibility("hidden")))

HIDDEN pid_t gettid(void)
{
    return (pid_t)syscall(SYS_gettid);
}

/* On 64-bit machines the kernel's structure is the C library's. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): those are reserved. */
HIDDEN int stat(const char *path, struct stat *status)
{
    return (int)syscall(SYS_newfstatat, AT_FDCWD, path, status, 0);
}
