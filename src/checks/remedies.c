#include "checks/remedies.h"

static const struct stack *stack_of(struct checks *checks, const struct operation *operation) {
    return process_stack(checks->process, submitting_call(operation)->stack,
                         operation->run->number ? NULL : operation->kernel);
}

enum package package_of_race(struct checks *checks, const struct conflict *race) {
    enum package later =
        race->later.operation->kind == OPERATION_HOST ? PACKAGE_NONE : stack_of(checks, race->later.operation)->package;
    return later ? later : stack_of(checks, race->earlier.operation)->package;
}

// PyTorch runs an asynchronous collective on a stream that the program cannot name.
static bool is_collective(struct checks *checks, const struct operation *operation) {
    const struct stack *stack = stack_of(checks, operation);
    return stack->package == PACKAGE_PYTORCH && stack->library && starts_with(stack->library, "libnccl");
}

char *remedy_for_streams(struct checks *checks, const struct finding *finding, const struct conflict *race) {
    static const char *const calls[] = {[PACKAGE_PYTORCH] = "t.wait_stream(s)",
                                        [PACKAGE_CUPY] = "t.wait_event(s.record())",
                                        [PACKAGE_NUMBA] = "e = cuda.event(); e.record(s); e.wait(t)"};
    const struct operation *earlier = race->earlier.operation, *later = race->later.operation;
    struct phrase first = phrase_place(checks, finding, submitting_call(earlier));
    struct phrase second = phrase_place(checks, finding, submitting_call(later));
    struct phrase source = phrase_stream(checks->process, earlier->stream),
                  waiter = phrase_stream(checks->process, later->stream);
    enum package package = package_of_race(checks, race);
    if (!operation_same_process(earlier, later))
        return alloc_format(
            "after %s, record an interprocess event on %s before the other process is told, and make %s "
            "wait for it before %s; or synchronise the first stream before telling",
            first.text, source.text, waiter.text, second.text);
    if (is_collective(checks, earlier))
        return alloc_format(
            "add work.wait() before %s, where work is what the collective at %s returns; or, if that has "
            "no async_op, t.wait_stream(s), where s is %s and t is %s",
            second.text, first.text, source.text, waiter.text);
    if (package)
        return alloc_format("add %s after %s and before %s, where s is %s and t is %s", calls[package], first.text,
                            second.text, source.text, waiter.text);
    return alloc_format("record an event on %s after %s, and make %s wait for it before %s", source.text, first.text,
                        waiter.text, second.text);
}

char *remedy_for_host(struct checks *checks, const struct finding *finding, const struct conflict *race) {
    struct phrase first = phrase_place(checks, finding, submitting_call(race->earlier.operation));
    struct phrase second = phrase_place(checks, finding, submitting_call(race->later.operation));
    struct phrase stream = phrase_stream(checks->process, race->earlier.operation->stream);
    if (package_of_race(checks, race))
        return alloc_format("add s.synchronize() after %s and before %s, where s is %s", first.text, second.text,
                            stream.text);
    return alloc_format("synchronise %s, or an event recorded on it after %s, before %s", stream.text, first.text,
                        second.text);
}
