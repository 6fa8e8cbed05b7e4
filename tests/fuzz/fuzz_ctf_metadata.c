/* Both metadata parsers, and the compiler of plans on whatever they accept. */
#include "formats/ctf/plan.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    static const char *const wanted[] = {"a", "inner.b|$c"};
    struct sd_ctf_schema schema = {0};
    struct sd_error err = {0};
    if (sd_ctf_schema_read(&schema, (const char *)bytes, length, &err)) {
        SD_EACH (event, schema.events) {
            struct sd_ctf_plan plan = {0};
            struct sd_ctf_wishes wishes = {wanted, SD_LENGTH(wanted), sd_ctf_common_slots(&schema),
                                           .as_text = event->id % 2};
            sd_ctf_plan_compile(&plan, &schema, NULL, event->context, event->payload, &wishes);
            sd_ctf_plan_free(&plan);
        }
    } else if (!err.cause[0]) {
        abort(); /* a refusal must say why */
    }
    sd_ctf_schema_free(&schema);
    sd_strings_reset();
    return 0;
}
