// An entry is one zstd frame, with a checksum, of: the hash of its maker, the kernel's text, and the listing.
#include "kernel/sass/disassembler/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "base/files.h"
#include "base/hash.h"
#include "base/text.h"
#include "kernel/sass/disassembler/listing.h"

// The format changes with the form of an entry or a listing, and with nvdisasm's options.
enum { ENTRY_FORMAT = 1, TRIMS_PER_FILL = 16, DISK_BLOCK = 4096 };

struct listing_cache {
    char *folder; // NULL if there is no cache
    uint64_t maker;
    size_t bytes_max;
    atomic_size_t stored; // since the last trim
    atomic_bool was_trimmed;
};

// By its contents, so that the cache survives a new install of the same version.
static bool hash_file(const char *path, uint64_t *hash) {
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;
    char block[BUFSIZ];
    for (size_t size; (size = fread(block, 1, sizeof block, file));)
        *hash = hash_bytes(*hash, block, size);
    bool good = !ferror(file);
    fclose(file);
    return good;
}

static char *cache_folder(void) {
    const char *caches = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (caches && *caches == '/')
        return alloc_format("%s/streamsan/listings", caches);
    return home && *home ? alloc_format("%s/.cache/streamsan/listings", home) : NULL;
}

struct listing_cache *listing_cache_open(const char *nvdisasm, size_t bytes_max) {
    struct listing_cache *cache = NEW(struct listing_cache);
    cache->bytes_max = bytes_max;
    cache->maker = ENTRY_FORMAT;
    cache->folder = hash_file(nvdisasm, &cache->maker) ? cache_folder() : NULL;
    return cache;
}

void listing_cache_close(struct listing_cache *cache) {
    if (cache)
        free(cache->folder);
    free(cache);
}

static char *entry_path(const struct listing_cache *cache, const struct kernel_text *text) {
    return alloc_format("%s/%016" PRIx64 ".zst", cache->folder, hash_bytes(cache->maker, text, kernel_text_size(text)));
}

static size_t listing_offset(const struct listing_cache *cache, const struct kernel_text *text) {
    return sizeof cache->maker + kernel_text_size(text);
}

static size_t entry_size_max(const struct listing_cache *cache, const struct kernel_text *text) {
    return listing_offset(cache, text) + text->instructions * LISTING_LINE_MAX;
}

static char *unpack_entry(const struct listing_cache *cache, const struct kernel_text *text, const void *packed,
                          size_t packed_size) {
    size_t offset = listing_offset(cache, text);
    unsigned long long size = ZSTD_getFrameContentSize(packed, packed_size);
    if (size <= offset || size > entry_size_max(cache, text))
        return NULL;
    char *entry = alloc_zeroed(size + 1);
    bool good = ZSTD_decompress(entry, size, packed, packed_size) == size &&
                memcmp(entry, &cache->maker, sizeof cache->maker) == 0 &&
                memcmp(entry + sizeof cache->maker, text, kernel_text_size(text)) == 0;
    char *listing = good ? alloc_string(entry + offset) : NULL;
    free(entry);
    return listing;
}

char *listing_cache_load(const struct listing_cache *cache, const struct kernel_text *text) {
    if (!cache->folder)
        return NULL;
    char *path = entry_path(cache, text), *listing = NULL;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    free(path);
    if (file < 0)
        return NULL;
    struct stat status;
    if (fstat(file, &status) == 0 && status.st_size && (size_t)status.st_size <= entry_size_max(cache, text)) {
        void *packed = alloc_resize(NULL, (size_t)status.st_size);
        if (read(file, packed, (size_t)status.st_size) == status.st_size)
            listing = unpack_entry(cache, text, packed, (size_t)status.st_size);
        free(packed);
    }
    if (listing)
        futimens(file, NULL);
    close(file);
    return listing;
}

static void *pack_entry(const struct listing_cache *cache, const struct kernel_text *text, const char *listing,
                        size_t *size) {
    struct text entry = {0};
    text_add_bytes(&entry, (const char *)&cache->maker, sizeof cache->maker);
    text_add_bytes(&entry, (const char *)text, kernel_text_size(text));
    text_add_bytes(&entry, listing, strlen(listing));
    size_t room = ZSTD_compressBound(entry.length);
    void *packed = alloc_resize(NULL, room);
    ZSTD_CCtx *context = ZSTD_createCCtx();
    bool ready = context && !ZSTD_isError(ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1));
    *size = ready ? ZSTD_compress2(context, packed, room, entry.chars, entry.length) : 0;
    if (ZSTD_isError(*size))
        *size = 0;
    ZSTD_freeCCtx(context);
    free(entry.chars);
    return packed;
}

static bool replace_file(const char *path, const void *bytes, size_t size) {
    char *draft = alloc_format("%s.XXXXXX", path);
    int file = mkostemp(draft, O_CLOEXEC);
    bool good = file >= 0 && write(file, bytes, size) == (ssize_t)size;
    if (file >= 0 && !(good = close(file) == 0 && good && rename(draft, path) == 0))
        unlink(draft);
    free(draft);
    return good;
}

static size_t size_on_disk(size_t size) {
    return (size + DISK_BLOCK - 1) / DISK_BLOCK * DISK_BLOCK;
}

bool listing_cache_store(struct listing_cache *cache, const struct kernel_text *text, const char *listing) {
    if (!cache->folder || (access(cache->folder, F_OK) != 0 && !folder_create(cache->folder)))
        return false;
    size_t size;
    void *packed = pack_entry(cache, text, listing, &size);
    char *path = entry_path(cache, text);
    bool stored = size && replace_file(path, packed, size);
    if (stored)
        cache->stored += size_on_disk(size);
    free(path);
    free(packed);
    return stored;
}

struct cached_file {
    char *name;
    struct timespec used;
    size_t size;
};

static int newest_first(const void *one, const void *other) {
    struct timespec a = ((const struct cached_file *)one)->used, b = ((const struct cached_file *)other)->used;
    return a.tv_sec != b.tv_sec ? (a.tv_sec < b.tv_sec) - (a.tv_sec > b.tv_sec)
                                : (a.tv_nsec < b.tv_nsec) - (a.tv_nsec > b.tv_nsec);
}

// The draft of a run that was killed goes in its turn, like an entry.
static void remove_oldest(DIR *folder, size_t bytes_max) {
    ARRAY(struct cached_file) files = {0};
    struct stat status;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (strstr(entry->d_name, ".zst") && fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
            ARRAY_PUSH(files, (struct cached_file){alloc_string(entry->d_name), status.st_mtim,
                                                   size_on_disk((size_t)status.st_size)});
    if (files.count)
        qsort(files.items, files.count, sizeof *files.items, newest_first);
    size_t total = 0;
    ARRAY_EACH (file, files) {
        total += file->size;
        if (total > bytes_max)
            unlinkat(dirfd(folder), file->name, 0);
        free(file->name);
    }
    ARRAY_FREE(files);
}

void listing_cache_trim(struct listing_cache *cache) {
    if (!cache->stored ||
        (atomic_exchange(&cache->was_trimmed, true) && cache->stored < cache->bytes_max / TRIMS_PER_FILL))
        return;
    cache->stored = 0;
    DIR *folder = opendir(cache->folder);
    if (!folder)
        return;
    remove_oldest(folder, cache->bytes_max);
    closedir(folder);
}
