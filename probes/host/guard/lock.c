#include "host/guard/lock.h"

#include <errno.h>
#include <pthread.h>

#include "host/guard/masks.h"

static pthread_mutex_t lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static signal_bits holder_mask;
static int holder_errno;

void guard_lock(void) {
    signal_bits mask = masks_set_real(~(signal_bits)0);
    pthread_mutex_lock(&lock);
    holder_mask = mask;
    holder_errno = errno;
}

void guard_unlock(void) {
    signal_bits mask = holder_mask;
    errno = holder_errno;
    pthread_mutex_unlock(&lock);
    masks_set_real(mask);
}

bool guard_lock_reset_in_child(void) {
    bool was_free = pthread_mutex_trylock(&lock) == 0;
    lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    return was_free;
}
