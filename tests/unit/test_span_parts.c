/* Ids, the protobuf wire format, and slices. */
#include "formats/spans/ids.h"
#include "formats/spans/slices.h"
#include "io/text/protobuf.h"
#include "tests/unit/unit.h"
#include <inttypes.h>

SD_TEST(an_id_is_the_same_in_every_spelling)
{
    static const char *const spans[] = {"00ff10a0b0c0d0e1", "FF10A0B0C0D0E1", "0x00ff10a0b0c0d0e1",
                                        "AP8QoLDA0OE=", "AP8QoLDA0OE"};
    static const char *const traces[] = {"fbff0000000000010000000000000002",
                                         "fbff0000-0000-0001-0000-000000000002",
                                         "+/8AAAAAAAEAAAAAAAAAAg==", "-_8AAAAAAAEAAAAAAAAAAg"};
    for (size_t i = 0; i < SD_LENGTH(spans); i++)
        assert_int_equal(sd_parse_span_id(sd_chars_of(spans[i])), 0xff10a0b0c0d0e1U);
    for (size_t i = 0; i < SD_LENGTH(traces); i++)
        assert_true(sd_same_trace(sd_parse_trace_id(sd_chars_of(traces[i])),
                                  (struct sd_trace_id){0xfbff000000000001U, 2}));
    assert_int_equal(sd_parse_span_id(SD_CHARS("")), 0);
    assert_int_not_equal(sd_parse_span_id(SD_CHARS("span-1")),
                         sd_parse_span_id(SD_CHARS("span-2")));
}

SD_TEST(only_hex_digits_are_read_as_hex)
{
    for (int c = 1; c < 256; c++) {
        for (int place = 0; place < 16; place++) {
            char text[] = "123456789abcdef1", *end;
            text[place] = (char)c;
            uint64_t as_hex = strtoull(text, &end, 16), id = sd_parse_span_id(sd_chars_of(text));
            if (sd_hex_digit((char)c) >= 0)
                assert_int_equal(id, as_hex);
            else
                assert_int_equal(id, sd_hash(text, 16));
        }
    }
}

/* The examples of protobuf's encoding guide, and a fixed64. */
SD_TEST(reads_each_wire_type)
{
    static const char bytes[] = "\x08\x96\x01\x12\x07testing\x19\x01\0\0\0\0\0\0\x80\x22\x05\x03";
    struct sd_pb_fault fault = {0};
    struct sd_pb message = sd_pb_over(bytes, sizeof bytes - 1, &fault);
    struct sd_pb_field field;
    assert_true(sd_pb_next(&message, &field) && field.number == 1 && field.value == 150);
    assert_true(sd_pb_next(&message, &field) && field.number == 2 && SD_IS(field.bytes, "testing"));
    assert_true(sd_pb_next(&message, &field) && field.value == 0x8000000000000001U);
    assert_false(sd_pb_next(&message, &field));
    assert_true(fault.cut && fault.at == bytes + 21 && field.bytes.length == 1);
}

/* Each of `marks` is "B name time", "E name time" or "X name time length"; '_' is no name.
 * `expected` lists "name<parent start+length" in order of start. */
static void assert_nesting(const char *marks, const char *expected, uint64_t stray_ends)
{
    struct sd_slices slices = {0};
    struct sd_spans spans = {0};
    for (char *at = (char *)marks; *at; at += *at == ',') {
        char type = at[0];
        struct sd_slice slice = {.name = at[2] == '_' ? 0 : sd_intern(at + 2, 1)};
        slice.time_ns = strtol(at + 3, &at, 10);
        slice.duration_ns = type == 'X' ? strtol(at, &at, 10) : 0;
        sd_slices_add(&slices,
                      type == 'B'   ? SD_SLICE_BEGIN
                      : type == 'E' ? SD_SLICE_END
                                    : SD_WHOLE_SLICE,
                      &slice);
    }
    assert_true(sd_slices_finish(&slices, &spans));
    sd_buffer got = {0};
    for (uint32_t row = 0; row < spans.count; row++) {
        const char *parent = "";
        for (uint32_t other = 0; other < row; other++)
            if (spans.id[other] == spans.parent_id[row] && spans.trace[other] == spans.trace[row])
                parent = sd_text(spans.name[other]);
        sd_append_format(&got, "%s%s<%s %" PRId64 "+%" PRId64 "%s", row ? "," : "",
                         sd_text(spans.name[row]), parent, spans.start_ns[row],
                         spans.duration_ns[row], spans.flags[row] & SD_SPAN_UNFINISHED ? "?" : "");
    }
    assert_string_equal(sd_buffer_text(&got), expected);
    assert_int_equal(slices.stray_ends, stray_ends);
    SD_FREE(got);
    sd_spans_free(&spans);
}

SD_TEST(slices_nest_by_interval)
{
    assert_nesting("X b 0 4,X c 4 6,X a 0 10,X d 10 1", "a< 0+10,b<a 0+4,c<a 4+6,d< 10+1", 0);
    assert_nesting("E _ 9,B b 2,E _ 5,B a 1", "a< 1+8,b<a 2+3", 0);
    assert_nesting("X a 0 10,X b 5 6", "a< 0+10,b<a 5+6", 0);
    assert_nesting("X a 0 10,X b 9 50", "a< 0+10,b< 9+50", 0);
}

SD_TEST(ends_find_their_beginnings)
{
    assert_nesting("E a 1,B b 2,B c 3,E c 7", "b< 2+5?,c<b 3+4", 1);
    assert_nesting("B a 0,B b 1,B c 2,E a 5,B d 6,E d 7", "a< 0+5,b<a 1+4,c<b 2+3,d< 6+1", 0);
    assert_nesting("B a 0,B b 5,E a 5,E b 8", "a< 0+5,b< 5+3", 0);
    assert_nesting("B b 0,B a 0,E b 2,E a 8", "a< 0+8,b<a 0+2", 0);
    assert_nesting("B r 0,B a 1,B b 2,E a 5,E b 5,E r 9", "r< 0+9,a<r 1+4,b<a 2+3", 0);
}

SD_SUITE(span_parts, cmocka_unit_test(an_id_is_the_same_in_every_spelling),
         cmocka_unit_test(only_hex_digits_are_read_as_hex), cmocka_unit_test(reads_each_wire_type),
         cmocka_unit_test(slices_nest_by_interval), cmocka_unit_test(ends_find_their_beginnings))
