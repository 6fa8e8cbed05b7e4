/* The names behind system calls' numbers. */
#pragma once
#include "core/base/strings.h"

enum sd_architecture { SD_ARCH_X86_64, SD_ARCH_ARM64, SD_ARCH_OTHER };

/* From what `uname -m` says. */
enum sd_architecture sd_architecture_named(const char *machine);
/* "read", or "syscall_999" for a number that has no name here. */
sd_str sd_syscall_name(enum sd_architecture architecture, int64_t number);
