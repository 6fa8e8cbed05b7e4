#include "formats/ctf/library_fields.h"
#include "formats/ctf/show.h"

/* Beyond what our own parser takes, since this reads what that one refuses. */
#define MAX_DEPTH (8 * SD_CTF_MAX_DEPTH)

struct walk {
    struct sd_ctf_library_fields *fields;
    struct sd_ctf_binding *binding;
    bool in_context;
};

/* A field, and what to do with it. */
struct place {
    const bt_field *field;
    const char *parent, *name; /* both empty within an array */
    sd_buffer *text;           /* or NULL */
    int depth;
};

static bool is_a(const bt_field *field, bt_field_class_type type)
{
    return bt_field_class_type_is(bt_field_get_class_type(field), type);
}

uint64_t sd_ctf_library_integer(const bt_field *field)
{
    if (is_a(field, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER))
        return (uint64_t)bt_field_integer_signed_get_value(field);
    return is_a(field, BT_FIELD_CLASS_TYPE_INTEGER) ? bt_field_integer_unsigned_get_value(field)
                                                    : 0;
}

/* An array of integers as it would lie in a little-endian trace. */
static struct sd_ctf_value pack(const bt_field *array, sd_buffer *bytes)
{
    bytes->count = 0;
    for (uint64_t i = 0; i < bt_field_array_get_length(array); i++) {
        const bt_field *element = bt_field_array_borrow_element_field_by_index_const(array, i);
        if (!is_a(element, BT_FIELD_CLASS_TYPE_INTEGER))
            break;
        uint64_t word = htole64(sd_ctf_library_integer(element));
        sd_append(
            bytes, &word,
            bt_field_class_integer_get_field_value_range(bt_field_borrow_class_const(element)) / 8);
    }
    SD_RESERVE(*bytes, SD_CTF_PADDING);
    memset(bytes->at + bytes->count, 0, SD_CTF_PADDING);
    return (struct sd_ctf_value){bytes->count, bytes->at};
}

static void keep_if_wanted(struct walk *walk, const struct place *place)
{
    struct sd_ctf_binding *binding = walk->binding;
    const bt_field *field = place->field;
    for (size_t i = 0; i < binding->field_count; i++) {
        if (!binding->fields[i] || binding->present >> i & 1 ||
            !sd_ctf_is_wanted(binding->fields[i], place->parent, place->name, walk->in_context))
            continue;
        binding->present |= UINT64_C(1) << i;
        struct sd_ctf_value *value = &walk->fields->values[i];
        if (is_a(field, BT_FIELD_CLASS_TYPE_STRING))
            *value = (struct sd_ctf_value){bt_field_string_get_length(field),
                                           bt_field_string_get_value(field)};
        else if (is_a(field, BT_FIELD_CLASS_TYPE_ARRAY))
            *value = pack(field, &walk->fields->arrays[i]);
        else
            value->number = sd_ctf_library_integer(field);
    }
}

static const char *label_of(const bt_field *field)
{
    bt_field_class_enumeration_mapping_label_array labels = NULL;
    uint64_t count = 0;
    if (is_a(field, BT_FIELD_CLASS_TYPE_SIGNED_ENUMERATION))
        bt_field_enumeration_signed_get_mapping_labels(field, &labels, &count);
    else if (is_a(field, BT_FIELD_CLASS_TYPE_UNSIGNED_ENUMERATION))
        bt_field_enumeration_unsigned_get_mapping_labels(field, &labels, &count);
    return count ? labels[0] : NULL;
}

static void show_scalar(const bt_field *field, sd_buffer *text)
{
    const char *label = label_of(field);
    if (label) {
        sd_ctf_show_label(text, label);
    } else if (is_a(field, BT_FIELD_CLASS_TYPE_INTEGER)) {
        const bt_field_class *class = bt_field_borrow_class_const(field);
        unsigned base = bt_field_class_integer_get_preferred_display_base(class);
        sd_ctf_show_integer(text, sd_ctf_library_integer(field),
                            is_a(field, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER), base == 2 ? 10 : base,
                            (unsigned)bt_field_class_integer_get_field_value_range(class));
    } else if (is_a(field, BT_FIELD_CLASS_TYPE_STRING)) {
        sd_ctf_show_text(text, bt_field_string_get_value(field), bt_field_string_get_length(field));
    } else if (is_a(field, BT_FIELD_CLASS_TYPE_SINGLE_PRECISION_REAL)) {
        sd_ctf_show_real(text, bt_field_real_single_precision_get_value(field));
    } else if (is_a(field, BT_FIELD_CLASS_TYPE_DOUBLE_PRECISION_REAL)) {
        sd_ctf_show_real(text, bt_field_real_double_precision_get_value(field));
    }
}

static void show_bracket(const struct place *place, char bracket)
{
    if (place->text)
        sd_ctf_show_bracket(place->text, bracket);
}

static void visit(struct walk *walk, struct place place);

static void visit_members(struct walk *walk, struct place place)
{
    const bt_field_class *class = bt_field_borrow_class_const(place.field);
    for (uint64_t i = 0; i < bt_field_class_structure_get_member_count(class); i++) {
        const char *name = bt_field_class_structure_member_get_name(
            bt_field_class_structure_borrow_member_by_index_const(class, i));
        bool shown = place.text && sd_ctf_is_shown(name, walk->in_context);
        if (shown)
            sd_ctf_show_name(place.text, name);
        visit(walk,
              (struct place){bt_field_structure_borrow_member_field_by_index_const(place.field, i),
                             place.name, name, shown ? place.text : NULL, place.depth + 1});
    }
}

static void visit_elements(struct walk *walk, struct place place)
{
    struct sd_ctf_binding nothing = {0};
    struct walk within = {walk->fields, &nothing, walk->in_context};
    show_bracket(&place, '[');
    for (uint64_t i = 0; place.text && i < bt_field_array_get_length(place.field); i++)
        visit(&within,
              (struct place){bt_field_array_borrow_element_field_by_index_const(place.field, i), "",
                             "", place.text, place.depth + 1});
    show_bracket(&place, ']');
}

static void visit(struct walk *walk, struct place place)
{
    if (place.depth > MAX_DEPTH)
        return;
    if (is_a(place.field, BT_FIELD_CLASS_TYPE_STRUCTURE)) {
        show_bracket(&place, '{');
        visit_members(walk, place);
        show_bracket(&place, '}');
    } else if (is_a(place.field, BT_FIELD_CLASS_TYPE_VARIANT)) {
        const char *name = bt_field_class_variant_option_get_name(
            bt_field_variant_borrow_selected_option_class_const(place.field));
        visit(walk, (struct place){bt_field_variant_borrow_selected_option_field_const(place.field),
                                   place.parent, name, place.text, place.depth + 1});
    } else {
        keep_if_wanted(walk, &place);
        if (is_a(place.field, BT_FIELD_CLASS_TYPE_ARRAY))
            visit_elements(walk, place);
        else if (place.text)
            show_scalar(place.field, place.text);
    }
}

void sd_ctf_library_fields_take(struct sd_ctf_library_fields *fields, const bt_event *event,
                                struct sd_ctf_binding *binding, sd_buffer *text)
{
    const bt_field *const roots[] = {bt_event_borrow_common_context_field_const(event),
                                     bt_event_borrow_specific_context_field_const(event),
                                     bt_event_borrow_payload_field_const(event)};
    memset(fields->values, 0, binding->field_count * sizeof *fields->values);
    binding->present = 0;
    for (size_t i = 0; i < SD_LENGTH(roots); i++)
        if (roots[i])
            visit_members(&(struct walk){fields, binding, .in_context = i < 2},
                          (struct place){roots[i], "", "", text, 0});
}

void sd_ctf_library_fields_free(struct sd_ctf_library_fields *fields)
{
    for (size_t i = 0; i < SD_LENGTH(fields->arrays); i++)
        SD_FREE(fields->arrays[i]);
}
