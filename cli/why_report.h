/* The result of `why`, printed. */
#pragma once
#include "cli/command.h"
#include "core/cause/why.h"

/* `format` is text, Markdown, JSON or CSV. */
void sd_print_why(FILE *out, const struct sd_why *why, const struct sd_comparison *comparison,
                  enum sd_output_format format);
/* Explains and prints, in arguments->format. */
bool sd_report_why(const struct sd_arguments *arguments, struct sd_comparison *comparison,
                   struct sd_error *err);
