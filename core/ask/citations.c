#include "core/ask/citations.h"
#include <ctype.h>
#include <inttypes.h>

struct citation {
    const char *start, *end;
    uint64_t file, line; /* both from 1 */
};

/* Finds the first at or after *text, and moves past it. */
static bool next_citation(const char **text, struct citation *found)
{
    for (const char *at = *text; (at = strcasestr(at, "log")); at += 3) {
        char *end;
        if (!isdigit((unsigned char)at[3]) || (at > *text && isalnum((unsigned char)at[-1])))
            continue;
        found->file = strtoull(at + 3, &end, 10);
        if (*end != ':' || !isdigit((unsigned char)end[1]))
            continue;
        found->line = strtoull(end + 1, &end, 10);
        found->start = at;
        *text = found->end = end;
        return true;
    }
    return false;
}

/* Files are numbered through A's and then B's. */
static const struct sd_log_file *file_numbered(const struct sd_log_groups *groups, uint64_t number)
{
    for (int side = SD_A; side < SD_SIDES && number > 0; side++) {
        const struct sd_logs *logs = groups->logs[side];
        if (!logs || (side == SD_B && logs == groups->logs[SD_A]))
            continue;
        if (number <= logs->files.count)
            return &logs->files.at[number - 1];
        number -= logs->files.count;
    }
    return NULL;
}

void sd_append_citation(sd_buffer *out, const struct sd_log_groups *groups, const char *file,
                        uint32_t line)
{
    uint64_t number = 1;
    for (const struct sd_log_file *at; (at = file_numbered(groups, number)) && at->name != file;)
        number++;
    sd_append_format(out, "log%" PRIu64 ":%u", number, line);
}

void sd_citations_note_shown(struct sd_citations *citations, const char *text)
{
    for (struct citation citation; next_citation(&text, &citation);)
        *sd_map_slot(&citations->shown, citation.file, citation.line) = 1;
}

void sd_citations_restore(const struct sd_citations *citations, const char *text, sd_buffer *out,
                          sd_notes *doubts)
{
    const char *copied = text;
    for (struct citation citation; next_citation(&text, &citation); copied = text) {
        const struct sd_log_file *file = file_numbered(citations->groups, citation.file);
        bool exists = file && citation.line >= 1 && citation.line <= file->last_line;
        bool shown = sd_map_get(&citations->shown, citation.file, citation.line) != SD_NONE;
        sd_append(out, copied, (size_t)(citation.start - copied));
        size_t start = out->count;
        if (file)
            sd_append_format(out, "%s:%" PRIu64, file->name + citations->groups->folder_length,
                             citation.line);
        else
            sd_append(out, citation.start, (size_t)(citation.end - citation.start));
        if (exists && shown)
            continue;
        sd_note(doubts, "the answer cites %s, which %s", sd_buffer_text(out) + start,
                exists ? "the model was not sent" : "does not exist");
        sd_append_text(out, exists ? " (not sent)" : " (no such line)");
    }
    sd_append_text(out, copied);
}

bool sd_share_citation(const char *a, const char *b)
{
    for (struct citation in_a; next_citation(&a, &in_a);) {
        const char *rest = b;
        for (struct citation in_b; next_citation(&rest, &in_b);)
            if (in_a.file == in_b.file && in_a.line == in_b.line)
                return true;
    }
    return false;
}
