// A user's own profiling tool for StarPU 1.4.
#if __has_include(<starpu.h>) // the linter may run without it

#include <starpu.h>
#include <starpu_profiling_tool.h>

#include "cli/codelets/target.h"

void starpu_prof_tool_library_register(starpu_prof_tool_entry_register_func add,
                                       starpu_prof_tool_entry_register_func remove);

static void on_event(struct starpu_prof_tool_info *info, union starpu_prof_tool_event_info *event,
                     struct starpu_prof_tool_api_info *api) {
    (void)event, (void)api;
    Dl_info function;
    char text[80];
    bool known = dladdr(info->fun_ptr, &function);
    snprintf(text, sizeof text, "tool sees event %d%s%s", info->event_type, known ? " of " : "",
             known ? function.dli_sname : "");
    mark(text);
}

void starpu_prof_tool_library_register(starpu_prof_tool_entry_register_func add,
                                       starpu_prof_tool_entry_register_func remove) {
    (void)remove;
    add(starpu_prof_tool_event_start_gpu_exec, on_event, starpu_prof_tool_command_reg);
    add(starpu_prof_tool_event_end_gpu_exec, on_event, starpu_prof_tool_command_reg);
    add(starpu_prof_tool_event_terminate, on_event, starpu_prof_tool_command_reg);
}

#endif
