#include "formats/spans/json_split.h"
#include "core/base/parallel.h"
#include <ctype.h>
#include <pthread.h>

#define PART_BYTES ((uint64_t)2 << 20)
/* How far a helper looks for the outermost list. */
#define WINDOW_BYTES ((size_t)64 << 10)
enum { MOST_GUESSES = 8, PARTS_AHEAD_PER_JOB = 3 };

struct part {
    struct sd_spans spans;
    struct sd_span_json in;
    struct sd_json_stretch stretch; /* from its first record to the end of its last */
    unsigned runs;                  /* enum sd_record_run */
};

struct slot {
    struct part *part; /* NULL if nothing usable was found */
    bool done;
};

struct sd_split {
    struct sd_span_json *main;
    const struct sd_source *source;
    void (*read)(struct sd_span_json *, void *context);
    void *context;
    size_t count, most_ahead;
    uint64_t quiet_until; /* the main parser finds nothing to take before this offset */

    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct slot *slots;
    size_t awaited, unclaimed; /* the next part for the main parser, and for a helper */
    struct sd_sampling sampling;
};

/* No letter follows a closing quote, so this brace is not within a string. */
static const char *find_object(struct sd_chars text)
{
    const char *end = text.at + text.length;
    for (const char *at = text.at; (at = memchr(at, '{', (size_t)(end - at))); at++) {
        const char *key = sd_after_white(at + 1);
        if (*key == '"' && (isalpha((unsigned char)key[1]) || key[1] == '_'))
            return at;
    }
    return end;
}

/* Passes what lies between two records. False if none follows. */
static bool pass_to_record(struct sd_json_in *json, unsigned *runs)
{
    bool comma = sd_pull_document(json) && *json->at == ',';
    sd_pull_pass(json, comma);
    if (!sd_pull_document(json) || (*json->at != '{' && !(comma && *json->at == '[')))
        return false;
    *runs |= comma ? SD_IN_LIST : SD_BACK_TO_BACK;
    return true;
}

/* Climbs out of every container that ends within the window. */
static bool guess_record(struct sd_json_in *json)
{
    struct sd_chars window = sd_pull_ahead(json, WINDOW_BYTES);
    const char *at = find_object(window), *end = window.at + window.length;
    for (;;) {
        struct sd_json_skip skip = {.depth = 1, .depth_limit = SD_JSON_MAX_DEPTH};
        const char *after = json->scanner->skip(&skip, at, SD_MIN(end, at + WINDOW_BYTES));
        if (skip.depth)
            break;
        at = after;
    }
    unsigned runs = 0;
    sd_pull_pass(json, (size_t)(at - window.at));
    return pass_to_record(json, &runs);
}

static void free_part(struct part *part)
{
    if (!part)
        return;
    sd_span_json_end(&part->in);
    sd_spans_free(&part->spans);
    free(part);
}

static struct part *read_records(const struct sd_split *split, struct sd_json_in *json,
                                 uint64_t limit, struct sd_sampling sampling)
{
    struct part *part = SD_NEW(struct part, 1);
    struct sd_span_json *in = &part->in;
    uint64_t first_line = json->line;
    part->spans.sampling.halvings = sampling.halvings;
    part->stretch.start = sd_pull_offset(json);
    sd_span_json_begin(in, split->main->format, &part->spans, split->main->draft.wanted);
    in->json = *json;
    do {
        sd_pull_records(in);
        part->stretch.end = sd_pull_offset(&in->json);
        part->stretch.lines = in->json.line - first_line;
        part->stretch.line_offset = in->json.line_offset;
    } while (part->stretch.end < limit && pass_to_record(&in->json, &part->runs));
    *json = in->json;
    return part;
}

static struct part *read_part(const struct sd_split *split, size_t index,
                              struct sd_sampling sampling)
{
    uint64_t start = index * PART_BYTES;
    SD_OWNED(sd_source) *source = sd_source_from(split->source, start);
    struct part *part = NULL;
    struct sd_json_in json;
    sd_json_in_open(&json, source);
    json.window_offset = start;
    /* A list that ends soon was probably an inner one. */
    for (int guesses = 0; guesses < MOST_GUESSES && sd_pull_document(&json) &&
                          sd_pull_offset(&json) < start + PART_BYTES / 2;
         guesses++) {
        if (guess_record(&json)) {
            free_part(part);
            part = read_records(split, &json, start + PART_BYTES, sampling);
        }
    }
    if (!sd_json_in_close(&json, SD_UNREPORTED)) {
        free_part(part);
        part = NULL;
    }
    return part;
}

/* With the lock held: reads one part, or waits for a change. */
static void work_or_wait(struct sd_split *split)
{
    if (split->unclaimed >= SD_MIN(split->count, split->awaited + split->most_ahead)) {
        pthread_cond_wait(&split->changed, &split->lock);
        return;
    }
    size_t index = split->unclaimed++;
    struct sd_sampling sampling = split->sampling;
    pthread_mutex_unlock(&split->lock);
    struct part *part = read_part(split, index, sampling);
    pthread_mutex_lock(&split->lock);
    split->slots[index] = (struct slot){part, true};
    pthread_cond_broadcast(&split->changed);
}

/* The part that starts at this offset, if any. Those that were passed are dropped. */
static struct part *part_at(struct sd_split *split, uint64_t offset)
{
    struct part *found = NULL;
    pthread_mutex_lock(&split->lock);
    split->sampling = split->main->draft.spans->sampling;
    for (; !found && split->awaited < split->count; split->awaited++) {
        struct slot *slot = &split->slots[split->awaited];
        if (offset < (split->quiet_until = split->awaited * PART_BYTES))
            break;
        if (split->awaited == split->unclaimed) /* no helper came, so it is the main parser's */
            slot->done = ++split->unclaimed;
        while (!slot->done)
            work_or_wait(split);
        if (slot->part && offset < (split->quiet_until = slot->part->stretch.start))
            break;
        if (slot->part && offset == slot->part->stretch.start)
            found = slot->part;
        else
            free_part(slot->part);
        slot->part = NULL;
    }
    if (split->awaited == split->count)
        split->quiet_until = UINT64_MAX;
    pthread_cond_broadcast(&split->changed);
    pthread_mutex_unlock(&split->lock);
    return found;
}

bool sd_split_take(struct sd_span_json *in, enum sd_record_run run)
{
    uint64_t offset = sd_pull_offset(&in->json);
    struct part *part = offset < in->split->quiet_until ? NULL : part_at(in->split, offset);
    bool fits = part && (part->runs | run) == run;
    if (fits) {
        if (in->format->take)
            in->format->take(in, &part->in);
        else
            sd_spans_take(in->draft.spans, &part->spans);
        in->partial |= part->in.partial;
        in->foreign = part->in.foreign ? part->in.foreign : in->foreign;
        in->draft.added += part->in.draft.added;
        in->draft.incomplete += part->in.draft.incomplete;
        sd_pull_jump(&in->json, &part->stretch);
    }
    free_part(part);
    return fits;
}

static void take_role(void *context, size_t index)
{
    struct sd_split *split = context;
    if (!index)
        split->read(split->main, split->context);
    pthread_mutex_lock(&split->lock);
    if (!index) {
        split->unclaimed = split->count;
        pthread_cond_broadcast(&split->changed);
    }
    while (split->unclaimed < split->count)
        work_or_wait(split);
    pthread_mutex_unlock(&split->lock);
}

void sd_split_read(struct sd_span_json *in, void (*read)(struct sd_span_json *, void *context),
                   void *context)
{
    uint64_t size;
    size_t jobs = sd_source_is_plain(in->json.source, &size) ? sd_free_jobs() : 1;
    if (jobs < 2 || size < 2 * PART_BYTES || in->format->in_sequence) {
        read(in, context);
        return;
    }
    struct sd_split split = {
        .main = in,
        .source = in->json.source,
        .read = read,
        .context = context,
        .count = (size_t)(size / PART_BYTES),
        .most_ahead = jobs * PARTS_AHEAD_PER_JOB,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .awaited = 1,
        .unclaimed = 1,
        .sampling = in->draft.spans->sampling,
    };
    split.slots = SD_NEW(struct slot, split.count);
    in->split = &split;
    sd_parallel(SD_MIN(jobs, split.count), take_role, &split);
    in->split = NULL;
    for (size_t i = 0; i < split.count; i++)
        free_part(split.slots[i].part);
    free(split.slots);
}
