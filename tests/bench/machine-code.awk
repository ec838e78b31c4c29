# Turns "MODE ROUND MICROSECONDS SECONDS" lines, a step's time and the verdict's delay, into a table. Each step is set
# against its own round's with the stage off. It needs spread.awk.

function print_row(mode, title,    round, count, steps, ratios, delays, ratio, delay, met) {
    for (round = 1; (mode, round) in step && ("off", round) in step; round++) {
        steps[++count] = step[mode, round]
        ratios[count] = step[mode, round] / step["off", round]
        delays[count] = verdict[mode, round]
    }
    if (!count)
        return
    ratio = spread(ratios, count, "%.3fx")
    met = median <= RATIO_GOAL
    delay = spread(delays, count, "%.2f") " s"
    met = met && median <= DELAY_GOAL
    printf ROW, title, spread(steps, count, "%.0f") " us", mode == "off" ? "" : ratio, delay,
        mode == "off" ? "" : RATIO_GOAL "x and " DELAY_GOAL " s, " (met ? "met" : "MISSED")
}

BEGIN {
    ROW = "%-11s %-28s %-28s %-25s %s\n"
    RATIO_GOAL = 1.05
    DELAY_GOAL = 5
}

{ step[$1, $2] = $3 + 0; verdict[$1, $2] = $4 + 0 }

END {
    printf ROW, "stage", "step: median (range)", "against off", "from end to verdict", "goal"
    print_row("off", "off")
    print_row("cold", "cold cache")
    print_row("warm", "warm cache")
}
