/* The metadata file: its packets, and which language is in them. */
#include "formats/ctf/schema.h"
#include <string.h>

/* Offsets in a metadata packet's header. */
enum {
    CONTENT_BITS = 24,
    PACKET_BITS = 28,
    SCHEMES = 32,
    MAJOR = 35,
    HEADER_1 = 37,
    HEADER_2 = 44
};

static bool starts_with(const char *bytes, size_t length, const char *prefix)
{
    return length >= strlen(prefix) && !memcmp(bytes, prefix, strlen(prefix));
}

static bool is_packet(const char *bytes, size_t length)
{
    return starts_with(bytes, length, "\x57\x1d\xd1\x75") ||
           starts_with(bytes, length, "\x75\xd1\x1d\x57");
}

bool sd_ctf_is_metadata(const char *bytes, size_t length)
{
    return is_packet(bytes, length) || memmem(bytes, length, "/* CTF 1", 8) ||
           starts_with(bytes, length, "typealias ") || starts_with(bytes, length, "trace {") ||
           (length && bytes[0] == SD_CTF_RECORD_SEPARATOR && memmem(bytes, length, "preamble", 8));
}

static size_t size_at(const char *packet, size_t offset)
{
    bool big_endian = packet[0] == '\x75';
    uint32_t bits = 0;
    for (size_t i = 0; i < 4; i++)
        bits = bits << 8 | (uint8_t)packet[offset + (big_endian ? i : 3 - i)];
    return bits / 8;
}

static bool unpack(const char *bytes, size_t length, sd_buffer *text, struct sd_error *err)
{
    for (size_t at = 0; at < length;) {
        const char *packet = bytes + at;
        size_t left = length - at;
        if (left < HEADER_1 || !is_packet(packet, left))
            return sd_fail_byte(err, at, "a metadata packet should start here");
        size_t header = packet[MAJOR] >= 2 ? HEADER_2 : HEADER_1;
        size_t content = size_at(packet, CONTENT_BITS), size = size_at(packet, PACKET_BITS);
        if (content < header || content > size)
            return sd_fail_byte(err, at, "the sizes of a metadata packet are impossible");
        if (content > left)
            return sd_fail_byte(err, length, "the metadata is cut short");
        if (packet[SCHEMES] || packet[SCHEMES + 1])
            return sd_fail_byte(err, at, "the metadata is compressed or encrypted");
        sd_append(text, packet + header, content - header);
        at += SD_MIN(size, left);
    }
    return true;
}

bool sd_ctf_schema_read(struct sd_ctf_schema *schema, const char *bytes, size_t length,
                        struct sd_error *err)
{
    SD_SCOPED sd_buffer unpacked = {0};
    if (is_packet(bytes, length)) {
        if (!unpack(bytes, length, &unpacked, err))
            return false;
        bytes = sd_buffer_text(&unpacked);
        length = unpacked.count;
    }
    bool is_json = length && bytes[0] == SD_CTF_RECORD_SEPARATOR;
    return (is_json ? sd_ctf_parse_json : sd_ctf_parse_tsdl)(schema, bytes, length, err) &&
           sd_ctf_schema_finish(schema, err);
}
