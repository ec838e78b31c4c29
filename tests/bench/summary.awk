# Turns "WORKLOAD TOOL ROUND VALUE" lines into a table of medians and ranges. Each value is set against the run alone
# of its own round: as a difference of seconds for a start-up, else as a ratio. `goals` holds WORKLOAD=GOAL words.
# It needs spread.awk.

# A goal such as floor+0.02 is that much above the floor's ratio, or above 1 if the floor did not run.
function limit_of(workload,    goal) {
    goal = goal_of[workload]
    return sub(/^floor/, "", goal) ? goal + (workload in floor_of ? floor_of[workload] : 1) : goal + 0
}

function print_row(workload, tool,    is_start, round, count, own, alone, relative, time, cost, goal) {
    is_start = workload ~ /start$/
    for (round = 1; (workload, tool, round) in value && (workload, "alone", round) in value; round++) {
        own[++count] = value[workload, tool, round]
        alone = value[workload, "alone", round]
        relative[count] = is_start ? own[count] - alone : own[count] / alone
    }
    if (!count)
        return
    time = spread(own, count, own[1] < 100 ? "%.2f" : "%.0f") (is_start ? " s" : " us")
    if (tool != "alone")
        cost = spread(relative, count, is_start ? "%+.2f" : "%.2fx") (is_start ? " s" : "")
    if (tool == "floor")
        floor_of[workload] = median
    if (tool == "streamsan")
        goal = goal_of[workload] (median <= limit_of(workload) ? ", met" : ", MISSED")
    printf ROW, tool == "alone" ? workload : "", tool, time, cost, goal
}

BEGIN {
    ROW = "%-12s %-10s %-30s %-28s %s\n"
    tool_count = split("alone floor streamsan memcheck csan", tools)
    for (i = split(goals, words, /[ =]/); i > 0; i -= 2)
        goal_of[words[i - 1]] = words[i]
}

!($1 in has_workload) { has_workload[$1]; workloads[++workload_count] = $1 }
{ value[$1, $2, $3] = $4 + 0 }

END {
    printf ROW, "workload", "tool", "time: median (range)", "against alone", "goal"
    for (w = 1; w <= workload_count; w++)
        for (t = 1; t <= tool_count; t++)
            print_row(workloads[w], tools[t])
}
