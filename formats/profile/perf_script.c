/* The samples in the text of perf script: a heading each, and a line for each frame. */
#include "core/base/text.h"
#include "formats/kernel/words.h"
#include "formats/perf/script_line.h"
#include "formats/profile/perf_forms.h"
#include "formats/symbols/names.h"
#include <inttypes.h>

/* The functions on one line, the innermost first: inlining puts several there. */
struct frame {
    uint32_t first, count;
    bool named;
};

struct script {
    struct sd_perf_form form;
    /* Nearly every line is a repeat, so each is parsed once and then found by its hash. */
    struct sd_map frame_rows;
    SD_VEC(struct frame) frames;
    sd_rows names;

    /* The sample being read. */
    bool open, tracepoint;
    struct sd_sample sample;
    sd_str process, event;
    bool has_period;
    sd_buffer own_frame; /* on the heading, where perf puts it when there is no stack */
    sd_rows stack;

    uint64_t unreadable, first_unreadable;
};

static struct sd_chars without_offset(struct sd_chars symbol)
{
    size_t at = symbol.length;
    while (at && sd_hex_digit(symbol.at[at - 1]) >= 0)
        at--;
    if (at > 3 && memcmp(symbol.at + at - 3, "+0x", 3) == 0)
        symbol.length = at - 3;
    return symbol;
}

static bool is_java(struct sd_chars symbol)
{
    return SD_STARTS(symbol, "L") && (sd_chars_hold(symbol, ";::") || sd_chars_hold(symbol, ";."));
}

/* "Ljava/io/Writer;::write(I)V" gives "java/io/Writer::write". */
static sd_str java_name(struct sd_chars symbol)
{
    SD_SCOPED sd_buffer name = {0};
    for (size_t i = is_java(symbol); i < symbol.length && symbol.at[i] != '('; i++)
        if (symbol.at[i] != ';')
            SD_PUSH(name, symbol.at[i]);
    return name.count ? sd_intern(name.at, name.count) : sd_unnamed_function("", 0);
}

/* "outer->inlined->inlined" */
static void add_java_names(sd_rows *names, struct sd_chars chain)
{
    for (size_t at = chain.length; at >= 2; at--)
        if (memcmp(chain.at + at - 2, "->", 2) == 0) {
            SD_PUSH(*names, java_name(sd_chars_from(chain, at)));
            chain.length = at - 2;
        }
    SD_PUSH(*names, java_name(chain));
}

static bool take_address(struct sd_chars *text)
{
    int64_t address;
    struct sd_chars word = sd_take_word(text);
    return sd_scan_hex(&word, &address) && !word.length;
}

/* "ADDRESS SYMBOL[+0xOFFSET] [(MODULE)]". Other lines, such as of source, give no names. */
static struct frame parse_frame(struct script *script, struct sd_chars text)
{
    struct frame frame = {.first = (uint32_t)script->names.count};
    if (!take_address(&text))
        return frame;
    struct sd_chars module = sd_take_module(&text), symbol = without_offset(text);
    frame.named = symbol.length && !SD_IS(symbol, "[unknown]");
    if (!frame.named)
        SD_PUSH(script->names, sd_unnamed_function(module.at, module.length));
    else if (is_java(symbol))
        add_java_names(&script->names, symbol);
    else
        SD_PUSH(script->names, sd_function_name(symbol.at, symbol.length));
    frame.count = (uint32_t)script->names.count - frame.first;
    sd_str file = sd_intern_text(sd_base_name(sd_text(sd_intern_chars(module))));
    for (uint32_t i = 0; i < frame.count && frame.named && !SD_IS(module, "inlined"); i++)
        sd_profiles_set_module(&script->form.profiles, script->names.at[frame.first + i], file);
    return frame;
}

static void add_frame(struct script *script, struct sd_chars text)
{
    uint32_t row = SD_ROW_OF(script->frames, &script->frame_rows, sd_hash(text.at, text.length),
                             text.length, parse_frame(script, text));
    struct frame frame = script->frames.at[row];
    for (uint32_t i = 0; i < frame.count; i++)
        SD_PUSH(script->stack, script->names.at[frame.first + i]);
    script->form.named_frames += frame.named;
}

static void close_sample(struct script *script)
{
    if (script->open && !script->stack.count && script->own_frame.count)
        add_frame(script, sd_chars_in(&script->own_frame));
    if (script->open && (script->stack.count || !script->tracepoint)) {
        struct sd_profiles *profiles = &script->form.profiles;
        script->sample.stack =
            sd_profiles_stack(profiles, sd_profiles_process(profiles, script->process),
                              script->stack.at, script->stack.count);
        sd_perf_form_add(&script->form,
                         sd_perf_form_event(&script->form, script->event, script->has_period,
                                            script->tracepoint),
                         script->sample);
    }
    script->open = false;
    script->stack.count = script->own_frame.count = 0;
}

static void open_sample(struct script *script, struct sd_script_line *line)
{
    int64_t lost;
    close_sample(script);
    if (SD_STARTS(line->rest, "PERF_RECORD_LOST") && sd_skip_past(&line->rest, "lost ") &&
        sd_scan_integer(&line->rest, &lost))
        script->form.lost += (uint64_t)lost;
    else
        script->open =
            !SD_STARTS(line->rest, "PERF_RECORD_") && !SD_STARTS(line->event, "PERF_RECORD_");
    script->tracepoint = line->tracepoint;
    script->process = sd_intern_chars(sd_chars_trimmed(line->comm));
    script->event = sd_intern_chars(line->event.length ? line->event : SD_CHARS("samples"));
    script->has_period = line->period > 0;
    script->sample = (struct sd_sample){
        .time_ns = line->time_ns < 0 || line->time_ns > SD_MAX_TIME ? SD_NO_TIME : line->time_ns,
        .weight = (double)SD_MAX(line->period, 1),
        .tid = SD_MAX(line->tid, 0),
    };
    if (!line->tracepoint)
        sd_append_chars(&script->own_frame, line->rest);
}

/* Without stacks, headings are indented like frames; but a frame has no time. */
static bool is_heading(struct sd_chars text, bool within_sample, struct sd_script_line *line)
{
    return *text.at != '\t' && sd_parse_script_line(text.at, text.length, line) &&
           (*text.at != ' ' || line->time_ns >= 0 || !within_sample || line->rest.length);
}

static void read_line(struct script *script, struct sd_chars text, uint64_t number)
{
    struct sd_script_line line;
    if (!text.length)
        close_sample(script);
    else if (*text.at == '#')
        sd_parse_script_clock(text, &script->form.clock_offset_ns);
    else if (is_heading(text, script->open && !script->own_frame.count, &line))
        open_sample(script, &line);
    else if (script->open && sd_is_blank(*text.at))
        add_frame(script, text);
    else if (sd_chars_trimmed(text).length && !script->unreadable++)
        script->first_unreadable = number;
}

static int sniff(const struct sd_head *head)
{
    int samples = 0, tracepoints = 0, frames = 0, others = 0;
    bool declared = false;
    for (struct sd_chars rest = {head->bytes, head->binary ? 0 : head->length}, text;
         others < samples + tracepoints + 20 && sd_take_head_line(head, &rest, &text);) {
        struct sd_script_line line;
        declared |= SD_STARTS(text, "# event : name = ") && !sd_chars_hold(text, "type = 2,") &&
                    !sd_chars_hold(text, "= dummy");
        if (!sd_chars_trimmed(text).length || *text.at == '#')
            continue;
        if (!is_heading(text, true, &line)) {
            bool is_frame = sd_is_blank(*text.at) && take_address(&text);
            frames += is_frame;
            others += !is_frame && !sd_is_blank(*text.at);
        } else if (line.tracepoint) {
            tracepoints++;
        } else if (!line.rest.length || take_address(&line.rest)) {
            samples++;
        } else {
            others += !SD_STARTS(line.rest, "PERF_RECORD_");
        }
    }
    if (samples + tracepoints + declared <= others)
        return SD_NO_FIT;
    if (samples || declared)
        return frames || declared || !others ? SD_CERTAIN : SD_LIKELY;
    return frames ? SD_LIKELY : SD_NO_FIT;
}

static bool read_script(struct sd_load *load, struct sd_source *source, struct sd_error *err)
{
    struct script script = {0};
    SD_SCOPED_BY(sd_lines_free) struct sd_lines lines = {.source = source};
    while (sd_lines_next(&lines, err))
        read_line(&script, (struct sd_chars){lines.text, lines.length}, lines.number);
    close_sample(&script);
    if (script.unreadable)
        sd_load_warn(load, source, "left out %s line%s of no sample, the first at line %" PRIu64,
                     sd_count(script.unreadable).text, sd_plural(script.unreadable),
                     script.first_unreadable);
    sd_load_perf_form(load, source, &script.form);
    sd_map_free(&script.frame_rows);
    SD_FREE(script.frames);
    SD_FREE(script.names);
    SD_FREE(script.stack);
    SD_FREE(script.own_frame);
    return !lines.failed;
}

const struct sd_reader sd_perf_script_reader = {
    .name = "perf-script",
    .summary = "stack samples in the text of perf script",
    .yields = SD_PROFILES,
    .turn = 2,
    .sniff = sniff,
    .read = read_script,
};
