/* The file that `record --counters` writes is a wide table below a line such as
 * "# spandiff-counters 1 cpus=8". Times are nanoseconds since the epoch. */
#pragma once

#define SD_COUNTERS_MAGIC "# spandiff-counters "
#define SD_COUNTERS_VERSION 1
