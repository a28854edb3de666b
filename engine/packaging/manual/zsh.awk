function action(item) {
    if (choices[item] == "") return takes_files(item) ? "_files" : " "
    return takes_files(item) ? "{compadd " choices[item] "; _files}" : "(" choices[item] ")"
}

function arguments(of,    item, n, name) {
    print "    _arguments -S \\"
    for (item = 1; item <= count; item++) {
        for (n = owner[item] == of ? split(names[item], name) : 0; n > 0; n--) {
            printf "        '*%s[%s]%s' \\\n", name[n], brief(item), value[item] == "" ? "" : ":value:" action(item)
        }
    }
    print "        '*:log:_files'"
}

END {
    print "#compdef kprof\n# Made from kprof's --help.\ncase $CURRENT:$words[2] in"
    for (c = 1; c <= command_count; c++) {
        all = all " " commands[c]
        print "<3->:" commands[c] ")\n    shift words\n    (( CURRENT-- ))"
        arguments(commands[c])
        print "    ;;"
    }
    print "*)\n    (( CURRENT > 2 )) || compadd" all
    arguments("")
    print "    ;;\nesac"
}
