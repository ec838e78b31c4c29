#include "frames/utf8.h"

#include <stdint.h>

static uint32_t code_point(const void *characters, size_t index, size_t width) {
    return width == 1   ? ((const uint8_t *)characters)[index]
           : width == 2 ? ((const uint16_t *)characters)[index]
                        : ((const uint32_t *)characters)[index];
}

static size_t encoded_size(uint32_t point) {
    // Python stands these in for the bytes of a file name that are not UTF-8.
    if (point >= 0xdc80 && point <= 0xdcff)
        return 1;
    return point < 0x80 ? 1 : point < 0x800 ? 2 : point < 0x10000 ? 3 : 4;
}

void utf8_encode(char *out, size_t capacity, const void *characters, size_t count, size_t width) {
    static const unsigned char lead_bits[] = {0, 0, 0xc0, 0xe0, 0xf0};
    size_t length = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t point = code_point(characters, i, width);
        size_t size = encoded_size(point);
        if (length + size >= capacity)
            break;
        for (size_t at = size - 1; at > 0; at--, point >>= 6)
            out[length + at] = (char)(0x80 | (point & 0x3f));
        out[length] = (char)(lead_bits[size] | point);
        length += size;
    }
    out[length] = '\0';
}
