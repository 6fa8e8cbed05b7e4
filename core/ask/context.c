#include "core/ask/context.h"
#include "core/ask/writer.h"
#include "core/base/order.h"
#include "core/base/text.h"

#define MATCHES_SHOWN 8U
#define SEQUENCES_SHOWN 5U
#define STEPS_SHOWN 10
#define FREQUENT_TEMPLATES 8 /* these come before the warnings and errors */
#define USER_TEMPLATES 20U
#define USER_LINES 30
#define USER_CHUNK_LINES 10
#define LINES_BEFORE_MOMENT 8U
#define MODEL_LINES 200
#define TRACE_LINES 4
#define GIST_BYTES 600

/* Ever shorter ways to write a template. */
static const struct sd_digest_detail details[] = {
    {300, true}, {160, true}, {100, true}, {90, false}, {60, false}};

static void write_matches(struct sd_digest_writer *writer)
{
    const struct sd_search *search = writer->request->search;
    uint64_t lines = 0;
    SD_EACH (match, search->matches)
        lines += match->count[SD_A] + match->count[SD_B];
    if (search->words.count && !lines)
        sd_append_text(writer->out, "\nNo line holds the question's words.\n");
    if (!lines)
        return;
    sd_append_format(writer->out, "\n%s line%s to the question (first of each kind, count)\n",
                     sd_count(lines).text, lines == 1 ? " is close" : "s are close");
    for (size_t i = 0; i < SD_MIN(search->matches.count, MATCHES_SHOWN); i++) {
        const struct sd_match *match = &search->matches.at[i];
        struct sd_log_cursor cursor = {writer->request->groups->logs[match->side],
                                       .next = match->rank};
        size_t start = writer->out->count;
        const char *separator = " [";
        sd_log_next(&cursor);
        sd_digest_put_place(writer, cursor.logs->files.at[cursor.record.file].name,
                            cursor.record.line);
        sd_digest_put_counts(writer, match->count[SD_A], match->count[SD_B]);
        for (size_t word = 0; !writer->request->aliases && word < search->words.count; word++)
            if (match->words >> word & 1) {
                sd_append_format(writer->out, "%s%s", separator, search->words.at[word]);
                separator = " ";
            }
        sd_append(writer->out, "]", !writer->request->aliases);
        sd_digest_put_record(writer, &cursor, 2);
        sd_log_cursor_free(&cursor);
        if (!sd_digest_end_line(writer, start))
            return;
    }
    if (search->matches.count > MATCHES_SHOWN)
        sd_append_format(writer->out, "  and %zu more kinds\n",
                         search->matches.count - MATCHES_SHOWN);
}

static bool write_template(struct sd_digest_writer *writer,
                           const struct sd_template_figures *figures)
{
    const struct sd_template_side *side = &figures->side[figures->side[SD_B].count ? SD_B : SD_A];
    size_t start = writer->out->count;
    sd_digest_put_place(writer, side->file, side->line);
    sd_append_format(writer->out, " %s", sd_template_name(figures->template_row).text);
    sd_digest_put_counts(writer, figures->side[SD_A].count, figures->side[SD_B].count);
    if (figures->status != SD_AS_FREQUENT)
        sd_append_format(writer->out, " (%s)", sd_template_change_text(figures).text);
    if (writer->detail.times)
        sd_digest_put_time(writer, " ", side->first_ns);
    if (writer->detail.times && side->last_ns != side->first_ns)
        sd_digest_put_time(writer, "..", side->last_ns);
    sd_digest_put_origin(writer, figures->level, figures->service);
    sd_digest_put_text(writer, sd_chars_of(figures->text));
    return sd_digest_end_line(writer, start);
}

/* The report has the changed and the frequent first; after those, the worse the sooner. */
static double importance_of(const struct sd_template_figures *figures, uint32_t row)
{
    bool stays = row < FREQUENT_TEMPLATES || figures[row].status != SD_AS_FREQUENT;
    return stays ? SD_LEVELS : SD_MAX((int)figures[row].level, SD_LEVEL_INFO);
}

static void write_templates(struct sd_digest_writer *writer)
{
    const struct sd_log_report *report = writer->report;
    size_t count = report->templates.count, written = 0;
    size_t most = writer->request->aliases ? count : SD_MIN(count, USER_TEMPLATES);
    SD_SCOPED uint32_t *order = SD_NEW(uint32_t, count);
    SD_SCOPED double *importance = SD_NEW(double, count);
    for (uint32_t i = 0; i < count; i++) {
        order[i] = i;
        importance[i] = importance_of(report->templates.at, i);
    }
    sd_order_by_number(order, importance, count, true);
    sd_append_text(writer->out, "\nTemplates (first line, id, count, times; <*> varies)\n");
    size_t start = writer->out->count;
    for (const struct sd_digest_detail *detail = details;
         written < most && detail < details + SD_LENGTH(details); detail++) {
        writer->detail = *detail;
        writer->out->count = start;
        for (written = 0;
             written < most && write_template(writer, &report->templates.at[order[written]]);)
            written++;
    }
    writer->detail = details[0];
    uint64_t lines = 0;
    for (size_t i = written; i < count; i++)
        lines += report->templates.at[order[i]].side[SD_A].count +
                 report->templates.at[order[i]].side[SD_B].count;
    if (written < count)
        sd_append_format(writer->out, "  and %s more, with %s line%s\n",
                         sd_count(count - written).text, sd_count(lines).text, sd_plural(lines));
}

static void write_sequences(struct sd_digest_writer *writer)
{
    const struct sd_digest *digest = &writer->report->digest;
    SD_SCOPED sd_buffer steps = {0};
    sd_append_format(writer->out, "\nCommonest sequences within %s (first line, count)\n",
                     sd_duration((double)SD_DIGEST_WINDOW_NS).text);
    for (size_t i = 0; i < SD_MIN(digest->sequences.count, SEQUENCES_SHOWN); i++) {
        const struct sd_sequence *sequence = &digest->sequences.at[i];
        sd_digest_put_place(writer, sequence->file, sequence->line);
        sd_digest_put_counts(writer, sequence->count[SD_A], sequence->count[SD_B]);
        steps.count = 0;
        sd_append_sequence(&steps, digest, sequence, STEPS_SHOWN);
        sd_append_text(writer->out, " ");
        sd_append_safe(writer->out, steps.at, steps.count);
        sd_append_text(writer->out, "\n");
    }
}

/* Writes the scan's lines up to a rank, with the repeats of a template as a count. */
static void write_lines(struct sd_digest_writer *writer, struct sd_log_scan *scan, uint64_t end,
                        int most)
{
    struct sd_log_cursor *cursor = &scan->cursor;
    bool more = sd_log_scan_next(scan) && cursor->next <= end;
    for (; more && most > 0; most--) {
        size_t start = writer->out->count;
        uint32_t row = scan->template_row;
        uint64_t repeats = 0;
        sd_digest_put_place(writer, cursor->logs->files.at[cursor->record.file].name,
                            cursor->record.line);
        sd_digest_put_record(writer, cursor, TRACE_LINES);
        while ((more = sd_log_scan_next(scan) && cursor->next <= end) && scan->template_row == row)
            repeats++;
        if (repeats)
            sd_append_format(writer->out, " (and %s like it)", sd_count(repeats).text);
        if (!sd_digest_end_line(writer, start)) {
            more = true;
            break;
        }
    }
    if (more)
        sd_append_text(writer->out, "  and more\n");
}

static bool write_stretch(struct sd_digest_writer *writer, const char *title, struct sd_chunk chunk,
                          int user_lines, struct sd_error *err)
{
    const struct sd_context_request *request = writer->request;
    struct sd_log_scan scan;
    if (!sd_log_scan_begin(&scan, request->groups, chunk.side, &request->scope->filter, err))
        return false;
    sd_append_format(writer->out, "\n%s%s\n", title,
                     !request->groups->two_sided ? ""
                     : chunk.side == SD_A        ? ", in A"
                                                 : ", in B");
    scan.cursor.next = chunk.first;
    write_lines(writer, &scan, chunk.end, request->aliases ? MODEL_LINES : user_lines);
    sd_log_scan_end(&scan);
    return true;
}

/* With two groups, what changed bears on any question. The report has those first. */
static void write_changes(struct sd_digest_writer *writer)
{
    const struct sd_log_report *report = writer->report;
    writer->limit = writer->request->most_bytes / 2;
    for (size_t i = 0; i < SD_MIN(report->templates.count, MATCHES_SHOWN) &&
                       report->templates.at[i].status != SD_AS_FREQUENT;
         i++) {
        if (i == 0)
            sd_append_text(writer->out, "\nChanged from A to B (first line, id, counts, times)\n");
        write_template(writer, &report->templates.at[i]);
    }
}

static bool write_chunks(struct sd_digest_writer *writer, struct sd_error *err)
{
    const struct sd_context_request *request = writer->request;
    size_t end = SD_MIN(request->first_chunk + SD_CHUNKS_AT_A_TIME, request->search->chunks.count);
    bool done = true;
    write_changes(writer);
    for (size_t i = request->first_chunk; done && i < end; i++) {
        const struct sd_chunk *chunk = &request->search->chunks.at[i];
        if (chunk->score <= 0 && i > 0 && !request->aliases)
            break;
        SD_SCOPED char *title = sd_format("Chunk %zu (similarity %.2f)", i + 1, chunk->score);
        size_t room = request->most_bytes - SD_MIN(writer->out->count, request->most_bytes);
        writer->limit = writer->out->count + room / (end - i);
        done = write_stretch(writer, title, *chunk, USER_CHUNK_LINES, err);
    }
    return done;
}

/* When not all lines can be shown, those at the very time asked about are. */
static uint64_t first_rank(const struct sd_context_request *request, enum sd_side side)
{
    SD_SCOPED_BY(sd_log_cursor_free)
    struct sd_log_cursor cursor = {.logs = request->groups->logs[side]};
    if (request->scope->kind == SD_SCOPE_TIME)
        sd_log_seek(&cursor, request->scope->filter.range.low + SD_AROUND_NS);
    return cursor.next - SD_MIN(cursor.next, LINES_BEFORE_MOMENT);
}

static bool write_digest(struct sd_digest_writer *writer, struct sd_error *err)
{
    const struct sd_context_request *request = writer->request;
    const struct sd_log_totals *totals = writer->report->totals;
    bool few = totals[SD_A].records + totals[SD_B].records <=
               (request->aliases ? MODEL_LINES : USER_LINES);
    bool with_lines = few || request->scope->kind != SD_SCOPE_WHOLE, done = true;
    writer->limit = request->most_bytes - request->most_bytes / (with_lines ? 3 : 16);
    write_templates(writer);
    write_sequences(writer);
    writer->limit = request->most_bytes;
    for (enum sd_side side = SD_A; done && with_lines && side < SD_SIDES; side++)
        if (totals[side].records)
            done = write_stretch(
                writer, "Lines",
                (struct sd_chunk){side, few ? 0 : first_rank(request, side), UINT64_MAX, 0},
                USER_LINES, err);
    return done;
}

static void write_heading(sd_buffer *out, const struct sd_context_request *request,
                          const struct sd_log_report *report)
{
    const struct sd_log_filter *filter = &request->scope->filter;
    sd_append_text(out, "Scope: ");
    if (filter->has_range)
        sd_append_format(out, "%.19s to %.19s", sd_log_time_text(filter->range.low).text,
                         sd_log_time_text(filter->range.high).text);
    else
        sd_append_text(out, request->scope->kind == SD_SCOPE_RANGE ? "the range given"
                            : request->scope->kind == SD_SCOPE_WHOLE
                                ? "the whole log"
                                : "the chunks most like the question");
    if (filter->level || filter->pattern || filter->template_id)
        sd_append_text(out, ", filtered");
    for (int side = SD_A; side <= (int)report->two_sided; side++) {
        sd_append_text(out, !report->two_sided ? "\nLog: "
                            : side == SD_A     ? "\nGroup A: "
                                               : "\nGroup B: ");
        sd_append_log_totals(out, &report->totals[side]);
    }
    sd_append_format(out, "; %s template%s\n", sd_count(report->templates.count).text,
                     sd_plural(report->templates.count));
}

static bool spans_days(const struct sd_log_report *report)
{
    for (const struct sd_log_totals *totals = report->totals; totals < report->totals + SD_SIDES;
         totals++)
        if (strncmp(sd_log_time_text(totals->first_ns).text, sd_log_time_text(totals->last_ns).text,
                    sizeof "2026-12-25") != 0)
            return true;
    return false;
}

bool sd_context_build(struct sd_context *context, const struct sd_context_request *request,
                      struct sd_error *err)
{
    SD_SCOPED_BY(sd_log_report_free) struct sd_log_report report = {0};
    *context = (struct sd_context){0};
    if (!sd_log_report_build(&report, request->groups, &request->scope->filter, SD_DIGEST_WINDOW_NS,
                             err))
        return false;
    struct sd_digest_writer writer = {
        request, &report, &context->body, request->most_bytes / 4, details[1], spans_days(&report)};
    write_heading(&context->heading, request, &report);
    if (!report.templates.count)
        return true;
    write_matches(&writer);
    writer.detail = details[0];
    return request->scope->kind == SD_SCOPE_RELEVANT ? write_chunks(&writer, err)
                                                     : write_digest(&writer, err);
}

void sd_context_free(struct sd_context *context)
{
    SD_FREE(context->heading);
    SD_FREE(context->body);
}

void sd_append_chunk_gist(sd_buffer *out, const struct sd_context_request *request,
                          const struct sd_chunk *chunk)
{
    struct sd_log_scan scan;
    struct sd_error unused; /* the search passed this filter already */
    SD_SCOPED_BY(sd_map_free) struct sd_map seen = {0};
    size_t start = out->count;
    if (!sd_log_scan_begin(&scan, request->groups, chunk->side, &request->scope->filter, &unused))
        return;
    scan.cursor.next = chunk->first;
    while (out->count - start < GIST_BYTES && sd_log_scan_next(&scan) &&
           scan.cursor.next <= chunk->end) {
        if (!sd_map_is_new(&seen, scan.template_row, 0))
            continue;
        sd_append_private(out, request->aliases,
                          sd_chars_of(request->groups->templates.texts.at[scan.template_row]),
                          details[2].columns);
        sd_append_text(out, "\n");
    }
    sd_log_scan_end(&scan);
}
