#include "base/pool.h"

enum { FIRST_SLAB_BLOCKS = 16 };

void *pool_take_unused(struct pool *pool, size_t size) {
#ifdef __SANITIZE_ADDRESS__
    (void)pool;
    return alloc_resize(NULL, size);
#else
    if ((size_t)(pool->end - pool->unused) < size) {
        size_t wanted = pool->slab_size ? 2 * pool->slab_size : FIRST_SLAB_BLOCKS * size;
        pool->slab_size = wanted < ALLOC_HUGE ? wanted : ALLOC_HUGE;
        pool->unused = alloc_table(pool->slab_size);
        pool->end = pool->unused + pool->slab_size;
    }
    pool->unused += size;
    return pool->unused - size;
#endif
}
