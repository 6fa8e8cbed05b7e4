#include "formats/kernel/event_formats.h"
#include "core/base/pattern.h"
#include "formats/kernel/words.h"
#include <inttypes.h>

#ifdef HAVE_LIBTRACEEVENT
#include <event-parse.h>
#include <pthread.h>

bool sd_event_formats_available(struct sd_error *err)
{
    (void)err;
    return true;
}

static void add_field(struct sd_event_format *format, const struct tep_format_field *field)
{
    enum { RELATIVE = 256 }; /* TEP_FIELD_IS_RELATIVE, which old versions lack */
    if (!field->name || field->offset < 0 || field->size < 0)
        return;
    uint32_t size = (uint32_t)field->size;
    uint32_t item_size = field->flags & TEP_FIELD_IS_ARRAY ? field->elementsize : size;
    SD_PUSH(format->fields, (struct sd_event_field){
                                .name = sd_lasting("%s", field->name),
                                .offset = (uint32_t)field->offset,
                                .size = size,
                                .item_size = SD_CLAMP(item_size, 1, sizeof(uint64_t)),
                                .is_signed = field->flags & TEP_FIELD_IS_SIGNED,
                                .is_text = !size || (field->flags & TEP_FIELD_IS_STRING &&
                                                     !strstr(field->type, "u8") &&
                                                     !strstr(field->type, "unsigned")),
                                .is_address = field->flags & TEP_FIELD_IS_POINTER,
                                .located = field->flags & TEP_FIELD_IS_DYNAMIC,
                                .relative = field->flags & RELATIVE,
                            });
}

/* The library reads these words specially, wherever they stand. */
#define PLAIN_WORD "(?!__attribute__|(?:LOCAL|STA|VIF)_PR_FMT)[A-Za-z_]\\w*+"
#define FIELD_NAME "(?!common_)" PLAIN_WORD

/* The library trusts its input: it leaks on a malformed line, and evaluates the C expression of
 * "print fmt". So it gets only the lines that are plainly fields, such as "const char * name",
 * "char name[16]" and "__data_loc char[] name". */
static void keep_plain_fields(const char *description, sd_buffer *out)
{
    SD_OWNED(sd_pattern) *field = sd_pattern_built_in(
        "\tfield:(?:" PLAIN_WORD " |(?<= )\\*++ ?){1,9}"
        "(?:" PLAIN_WORD "\\[\\] " FIELD_NAME "|" FIELD_NAME "(?:\\[\\w{0,40}\\])?);"
        "\toffset:\\d{1,5};\tsize:\\d{1,5};\tsigned:[01];\n");
    sd_append_text(out, "name: event\nID: 1\nformat:\n"
                        "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n");
    for (size_t total = strlen(description), start = 0, length;
         sd_pattern_find_from(field, description, total, start) &&
         sd_pattern_group(field, 0, &start, &length);
         start += length)
        sd_append(out, description + start, length);
    sd_append_text(out, "\nprint fmt: \"\"\n");
}

static void parse_description(struct sd_event_format *format, int long_size)
{
    SD_SCOPED sd_buffer plain = {0};
    keep_plain_fields(format->description, &plain);
    static pthread_mutex_t tokenizer = PTHREAD_MUTEX_INITIALIZER; /* the library's is global */
    pthread_mutex_lock(&tokenizer);
    tep_set_loglevel(TEP_LOG_NONE);
    struct tep_handle *library = tep_alloc();
    if (!library)
        sd_out_of_memory();
    tep_set_long_size(library, long_size);
    struct tep_event *event = NULL;
    tep_parse_format(library, &event, plain.at, plain.count, "events");
    for (struct tep_format_field *field = event ? event->format.fields : NULL; field;
         field = field->next)
        add_field(format, field);
    tep_free(library);
    pthread_mutex_unlock(&tokenizer);
}
#else
bool sd_event_formats_available(struct sd_error *err)
{
    return sd_fail(err, "reading recorded tracepoints needs libtraceevent, which this build lacks; "
                        "give the output of perf script or trace-cmd report instead");
}

static void parse_description(struct sd_event_format *format, int long_size)
{
    (void)format;
    (void)long_size;
}
#endif

/* ---- Finding the descriptions ---- */

bool sd_take_tracing_preamble(struct sd_bytes_in *in, struct sd_event_formats *formats,
                              const char **version, struct sd_error *err)
{
    enum { SMALLEST_PAGE = 256, LARGEST_PAGE = 64 << 20 };
    static const char magic[] = "\x17\x08\x44tracing";
    const uint8_t *start = sd_take_bytes(in, sizeof magic - 1);
    *version = sd_take_text(in);
    bool big_endian = sd_take_integer(in, 1);
    formats->long_size = (uint8_t)sd_take_integer(in, 1);
    formats->page_size = sd_take_u32(in);
    if (!start || memcmp(start, magic, sizeof magic - 1) != 0)
        return sd_fail(err, "the formats of the tracepoints are missing");
    if (big_endian)
        return sd_fail(err, "this is from a big-endian machine; give its text form instead");
    return (!in->failed && (formats->long_size == 4 || formats->long_size == 8) &&
            formats->page_size >= SMALLEST_PAGE && formats->page_size <= LARGEST_PAGE) ||
           sd_fail_byte(err, sizeof magic - 1, "the tracing header is cut or damaged");
}

static void add_description(struct sd_event_formats *formats, struct sd_bytes_in bytes)
{
    struct sd_chars rest = {(const char *)bytes.at, bytes.left};
    if (!bytes.left || !sd_skip_past(&rest, "name: "))
        return;
    const char *name = rest.at;
    int64_t id;
    if (!sd_skip_past(&rest, "\nID: "))
        return;
    size_t name_length = (size_t)(rest.at - name) - strlen("\nID: ");
    if (!name_length || !sd_scan_integer(&rest, &id))
        return;
    *sd_map_slot(&formats->rows, (uint64_t)id, 0) = (uint32_t)formats->list.count;
    SD_PUSH(formats->list,
            (struct sd_event_format){.name = sd_intern(name, name_length),
                                     .description = sd_strndup(rest.at, rest.length)});
}

void sd_take_event_formats(struct sd_bytes_in *in, struct sd_event_formats *formats)
{
    for (uint32_t left = sd_take_u32(in); left && !in->failed; left--)
        add_description(formats, sd_take_part(in, sd_take_u64(in)));
}

void sd_take_event_systems(struct sd_bytes_in *in, struct sd_event_formats *formats)
{
    for (uint32_t left = sd_take_u32(in); left && !in->failed; left--) {
        sd_take_text(in);
        sd_take_event_formats(in, formats);
    }
}

void sd_take_all_event_formats(struct sd_bytes_in *in, struct sd_event_formats *formats)
{
    for (int header = 0; header < 2; header++) {
        sd_take_text(in);
        sd_take_bytes(in, sd_take_u64(in));
    }
    sd_take_event_formats(in, formats);
    sd_take_event_systems(in, formats);
}

void sd_event_formats_free(struct sd_event_formats *formats)
{
    SD_EACH (format, formats->list) {
        SD_FREE(format->fields);
        free(format->description);
    }
    SD_FREE(formats->list);
    sd_map_free(&formats->rows);
}

/* ---- Reading fields ---- */

bool sd_entry_from_bytes(struct sd_event_formats *formats, struct sd_bytes_in raw,
                         struct sd_entry *entry)
{
    enum { IN_HARD_OR_SOFT_IRQ = 0x08 | 0x10 };
    struct sd_bytes_in common = raw;
    uint32_t row = sd_map_get(&formats->rows, sd_take_integer(&common, sizeof(uint16_t)), 0);
    entry->in_interrupt = sd_take_integer(&common, sizeof(uint16_t)) & IN_HARD_OR_SOFT_IRQ;
    entry->tid = sd_as_id(sd_take_u32(&common));
    if (row == SD_NONE || common.failed)
        return false;
    struct sd_event_format *format = &formats->list.at[row];
    if (format->description) {
        parse_description(format, formats->long_size);
        free(format->description);
        format->description = NULL;
    }
    entry->name = format->name;
    entry->format = format;
    entry->raw = raw;
    return true;
}

const struct sd_event_field *sd_event_field_named(const struct sd_event_format *format,
                                                  const char *name)
{
    return SD_FIND(field, format->fields, !strcmp(field->name, name));
}

static struct sd_bytes_in data_of(const struct sd_event_field *field, struct sd_bytes_in raw)
{
    struct sd_bytes_in in = raw;
    sd_take_bytes(&in, field->offset);
    if (!field->located)
        return sd_take_part(&in, field->size ? field->size : in.left);
    uint32_t place = sd_take_u32(&in);
    in = field->relative ? in : raw;
    sd_take_bytes(&in, place & UINT16_MAX);
    return sd_take_part(&in, place >> 16);
}

static int64_t take_number(struct sd_bytes_in *in, const struct sd_event_field *field)
{
    uint64_t value = sd_take_integer(in, field->item_size);
    uint64_t sign = field->is_signed ? UINT64_C(1) << (8 * field->item_size - 1) : 0;
    return (int64_t)((value ^ sign) - sign);
}

int64_t sd_raw_number(const struct sd_event_field *field, struct sd_bytes_in raw)
{
    if (!field)
        return 0;
    struct sd_bytes_in in = data_of(field, raw);
    return take_number(&in, field);
}

struct sd_chars sd_raw_text(const struct sd_event_field *field, struct sd_bytes_in raw)
{
    struct sd_bytes_in in = field ? data_of(field, raw) : (struct sd_bytes_in){0};
    if (!in.left)
        return SD_CHARS("");
    struct sd_chars text = {(const char *)in.at, strnlen((const char *)in.at, in.left)};
    text.length -= text.length && text.at[text.length - 1] == '\n';
    return text;
}

static void append_numbers(sd_buffer *out, const struct sd_event_field *field,
                           struct sd_bytes_in in)
{
    enum { MOST_SHOWN = 32 };
    for (int shown = 0; in.left >= field->item_size; shown++) {
        if (shown == MOST_SHOWN) {
            sd_append_text(out, ",...");
            return;
        }
        int64_t value = take_number(&in, field);
        bool is_bits = field->is_address || (!field->is_signed && (uint64_t)value > UINT32_MAX);
        sd_append_format(out, is_bits ? "%s0x%" PRIx64 : "%s%" PRId64, shown ? "," : "", value);
    }
}

void sd_append_fields(sd_buffer *out, const struct sd_event_format *format, struct sd_bytes_in raw)
{
    SD_EACH (field, format->fields) {
        sd_append_format(out, "%s%s=", out->count ? " " : "", field->name);
        if (field->is_text)
            sd_append_chars(out, sd_raw_text(field, raw));
        else
            append_numbers(out, field, data_of(field, raw));
    }
}
