# Reads the help texts of kprof and its commands. A second file's END writes them out.
#   commands[1..command_count], summary[COMMAND]; kprof itself is commands[0], ""
#   item 1..count has owner[] and text[], and is a usage line, a paragraph or an option (kind[])
#   an option has names[], separated by spaces, value[], and choices[] where they are known

function add(item_kind, item_text) {
    count++
    owner[count] = command
    kind[count] = open = item_kind
    text[count] = item_text
}

function add_option(line,    head, words, size, i) {
    head = line
    sub(/  .*/, "", head)
    add("option", substr(line, length(head) + 1))
    sub(/^ +/, "", text[count])
    size = split(head, words, /,? /)
    for (i = 1; i <= size; i++) {
        if (words[i] ~ /^-/ && value[count] == "") {
            names[count] = names[count] (i > 1 ? " " : "") words[i]
        } else if (value[count] == "") {
            value[count] = words[i]
        } else {
            text[count] = text[count] (text[count] == "" ? "" : " ") words[i]
        }
    }
    if (value[count] ~ /^[a-z].*\|/) {
        choices[count] = value[count]
        gsub(/\|/, " ", choices[count])
    } else if (names[count] ~ /--(print-)?script$/) {
        choices[count] = reports
    }
}

function takes_files(item) {
    return value[item] ~ /FILE|DIR|LOG/
}

# The first line of an item's text, without what a shell would read as syntax.
function brief(item,    line) {
    line = text[item]
    sub(/\n.*/, "", line)
    gsub(/[][`'"\\$]/, "", line)
    return line
}

{ line = $0; sub(/^ +/, "", line) }
/^@command / { command = $2; open = ""; next }
/^$/ { open = ""; next }
/^Commands/ { open = "commands"; next }
open == "commands" {
    commands[++command_count] = $1
    sub(/^[^ ]+ +/, "", line)
    summary[$1] = line
    next
}
/^Usage: / || open == "usage" { sub(/^Usage: /, "", line); add("usage", line); next }
/^  (    )?--?[a-z]/ { add_option(line); next }
open == "paragraph" || open == "option" && /^ / {
    text[count] = text[count] (text[count] == "" ? "" : "\n") line
    next
}
{ add("paragraph", line) }
