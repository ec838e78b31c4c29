# Prints one line for each way in which a JSON report departs from a scenario's header. judge.sh gives the arguments.

def title: "\(.severity) \(.kind)";
def words: split(" ") | map(select(. != ""));
def lines_named: [.operations[]?.stack[]? | select((.file // "" | split("/") | last) == $file) | .line] | unique;
def described: "\(title) at lines \(lines_named): \(.message)";

($expect | words | join(" ")) as $verdict
| ($marks | words | map(tonumber)) as $marked
| ($allow | split("\n")) as $allowed
| ($form == "bug" and $verdict != "blind-spot") as $wants_finding
| [.findings[] | select(title == $verdict)] as $expected
| (
    if $ends_itself and .complete != true then "the trace is not complete" else empty end,

    if $ends_itself and .program.exit_status != 0
    then "the program exited with \(.program.exit_status)" else empty end,

    (.findings[]
     | title as $title
     | select(if $title == $verdict then $wants_finding | not
              else .severity != "note" and all($allowed[]; . != $title) end)
     | "unexpected \(described)"),

    if $form == "bug" and $verdict == "blind-spot" and ([.blind_spots[]?.count] | add // 0) == 0
    then "no blind spot was counted" else empty end,

    if $wants_finding | not then empty
    elif $expected == [] then "missed: no \($verdict)"
    else
        if $count != "any" and ($expected | length) != ($count | tonumber)
        then "\($expected | length) findings instead of \($count)", ($expected[] | "  \(described)") else empty end,

        if any($expected[]; $marked - lines_named == []) then empty
        else "no finding names lines \($marked): found \($expected | map(lines_named))" end
    end
  )
