// Linked with --wrap around a scenario's waits, so that one build serves all its mutants.
// A site is a wait's whole call stack inside the program, since one helper may wait for several callers.
// MUTANT_SITES names a file that gets a line "CALL SITE" for each wait; MUTANT_DROP names the site to skip.
#include <execinfo.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FRAMES = 16, ADDRESS_WIDTH = 20, OWN_FRAMES = 2 };

extern char code_begin[] __asm__("__executable_start"), code_end[] __asm__("etext");

static void list_site(const char *call, const char *site) {
    const char *path = getenv("MUTANT_SITES");
    if (!path)
        return;
    FILE *sites = fopen(path, "a");
    if (!sites || fprintf(sites, "%s %s\n", call, site) < 0 || fclose(sites) != 0) {
        perror(path);
        exit(2);
    }
}

__attribute__((noinline)) static bool is_dropped(const char *call) {
    void *frames[MAX_FRAMES];
    char site[MAX_FRAMES * ADDRESS_WIDTH] = "";
    int count = backtrace(frames, MAX_FRAMES), length = 0;
    for (int i = OWN_FRAMES; i < count; i++) {
        char *in_call = (char *)frames[i] - 1;
        if (in_call >= code_begin && in_call < code_end)
            length += snprintf(site + length, ADDRESS_WIDTH, "%s%p", length ? "," : "", (void *)in_call);
    }
    list_site(call, site);
    const char *dropped = getenv("MUTANT_DROP");
    if (!dropped || strcmp(dropped, site) != 0)
        return false;
    printf("dropped: %s\n", call);
    return true;
}

#define WRAP(call, parameters, arguments)                     \
    int real_##call parameters __asm__("__real_" #call);      \
    int wrap_##call parameters __asm__("__wrap_" #call);      \
    int wrap_##call parameters {                              \
        return is_dropped(#call) ? 0 : real_##call arguments; \
    }

// build.mk reads the calls' names from these lines.
WRAP(cudaStreamWaitEvent, (void *stream, void *event, unsigned flags), (stream, event, flags))
WRAP(cudaStreamSynchronize, (void *stream), (stream))
WRAP(cudaEventSynchronize, (void *event), (event))
WRAP(cudaDeviceSynchronize, (void), ())
