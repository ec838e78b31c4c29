#include "live/provoke/provoke.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/text.h"
#include "live/provoke/service.h"
#include "protocol/variables.h"

#define TOTAL_VARIABLE "STREAMSAN_PROVOKE_SECONDS"
static const double DEFAULT_SECONDS = 5, FEWEST_SECONDS = 0.01, MOST_SECONDS = 3600;

static struct provoke_service service;
static pid_t owner;

static void say(struct text *message) {
    struct text line = {0};
    text_add_printable(&line, message->chars);
    fprintf(stderr, "streamsan: provoke: %s\n", line.chars);
    free(line.chars);
    free(text_take(message));
}

static void add_delays(struct text *outcome) {
    const struct budget *budget = &service.budget;
    text_add(outcome, "delayed ");
    text_add_count(outcome, budget->granted - service.refused, "call", "calls");
    if (!service.refused) {
        text_add(outcome, ", by ");
        text_add_duration(outcome, budget->spent * 1000);
        text_add(outcome, " in all");
    } else {
        text_add(outcome, "; the driver refused to hold a stream for %u more", service.refused);
    }
    if (budget->denied)
        text_add(outcome, "; that spent the budget (" TOTAL_VARIABLE "), and later calls ran freely");
}

// At exit, since only then has every process had its chance to reach the site.
static void finish(void) {
    if (getpid() != owner)
        return;
    provoke_service_stop(&service);
    struct text outcome = {0};
    const char *site = service.site.description;
    if (service.budget.granted)
        add_delays(&outcome);
    else if (!site)
        text_add(&outcome, "nothing was delayed: this seed chose none of the program's calls");
    else if (service.captured)
        text_add(&outcome, "nothing was delayed: %s was reached only while its stream was capturing", site);
    else
        text_add(&outcome,
                 "nothing was delayed: %s was never reached. If the program has been edited or renamed since, "
                 "save a new report for --provoke-from",
                 site);
    say(&outcome);
    site_free(&service.site);
}

static char *read_total(uint64_t *microseconds) {
    const char *value = getenv(TOTAL_VARIABLE);
    char *end = NULL;
    double seconds = value && *value ? strtod(value, &end) : DEFAULT_SECONDS;
    if ((end && *end) || !(seconds >= FEWEST_SECONDS && seconds <= MOST_SECONDS))
        return alloc_format(TOTAL_VARIABLE ": expected a number from %g to %g", FEWEST_SECONDS, MOST_SECONDS);
    *microseconds = (uint64_t)(seconds * 1e6);
    return NULL;
}

static char *plan_site(const struct provocation *provocation, struct text *plan) {
    if (provocation->has_seed)
        return alloc_string("--seed chooses random places, so it cannot go with an id");
    char *problem = site_read(&service.site, provocation->id, provocation->source);
    if (problem)
        return problem;
    service.budget.pattern = service.site.is_both_sides ? DELAYS_STAGGERED : DELAYS_FADING;
    unsetenv(PROVOKE_SEED_VARIABLE);
    text_add(plan, "delaying %s", service.site.description);
    return NULL;
}

static char *plan_random_places(const struct provocation *provocation, struct text *plan) {
    if (provocation->source)
        return alloc_string("--provoke-from needs the id of a finding in that file: pass --provoke=ID");
    uint32_t fresh;
    if (getrandom(&fresh, sizeof fresh, 0) != sizeof fresh)
        fresh = (uint32_t)getpid();
    char *seed = alloc_format("%" PRIu64, provocation->has_seed ? provocation->seed : fresh);
    service.budget.pattern = DELAYS_RANDOM;
    setenv(PROVOKE_SEED_VARIABLE, seed, true);
    text_add(plan, "delaying random calls; --seed=%s repeats them", seed);
    free(seed);
    return NULL;
}

char *provoke_prepare(const struct provocation *provocation) {
    struct text plan = {0};
    char *problem = read_total(&service.budget.total);
    if (!problem)
        problem = provocation->id ? plan_site(provocation, &plan) : plan_random_places(provocation, &plan);
    if (problem) {
        char *message = alloc_format("--provoke: %s", problem);
        free(problem);
        free(plan.chars);
        site_free(&service.site);
        return message;
    }
    provoke_service_start(&service);
    say(&plan);
    owner = getpid();
    atexit(finish);
    return NULL;
}
