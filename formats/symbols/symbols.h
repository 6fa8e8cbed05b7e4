/* Names for the addresses of one ELF file, through elfutils. Addresses are the file's own, as `nm`
 * prints them: take the load address off those of a position-independent file first. One thread
 * uses an sd_symbols at a time. */
#pragma once
#include "core/base/error.h"
#include "core/base/strings.h"

struct sd_symbols;

struct sd_build_id {
    uint8_t bytes[32];
    uint8_t length; /* 0 if unknown */
};

struct sd_symbol {
    sd_str name; /* demangled, without parameters */
    uint64_t start, end;
};

/* Also reads the separate debug file, found by build id or debug link. Fails on what is not an
 * ELF file, and in a build without elfutils. */
struct sd_symbols *sd_symbols_open(const char *path, struct sd_error *err);
void sd_symbols_close(struct sd_symbols *symbols);

/* True for shared libraries and position-independent programs. */
bool sd_symbols_relocatable(const struct sd_symbols *symbols);
const struct sd_build_id *sd_symbols_build_id(const struct sd_symbols *symbols);
/* The address of a byte of the file, for mappings that give a file offset. */
bool sd_symbols_address_of_offset(const struct sd_symbols *symbols, uint64_t offset,
                                  uint64_t *address);

/* The function, or the variable, that holds an address. */
bool sd_symbols_function(struct sd_symbols *symbols, uint64_t address, struct sd_symbol *found);
bool sd_symbols_variable(struct sd_symbols *symbols, uint64_t address, struct sd_symbol *found);
/* "file.c:12", or 0 without debug information. */
sd_str sd_symbols_line(struct sd_symbols *symbols, uint64_t address);
/* The value of the symbol with this raw name. It reads the whole table. */
bool sd_symbols_value(const struct sd_symbols *symbols, const char *name, uint64_t *value);

/* Lower-case hex. */
struct sd_build_id_text {
    char text[2 * 32 + 1];
};
struct sd_build_id_text sd_build_id_text(const struct sd_build_id *id);
