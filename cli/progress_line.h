/* A long load's progress, as one line of standard error. */
#pragma once

/* Does nothing unless standard error is a terminal. */
void sd_show_progress_line(void);
