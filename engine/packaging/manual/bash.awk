END {
    for (c = 1; c <= command_count; c++) all = all (c > 1 ? " " : "") commands[c]
    print "# bash completion for kprof, made from its --help."
    print "_kprof() {"
    print "    local current=${COMP_WORDS[COMP_CWORD]} command= words= word"
    print "    COMPREPLY=()"
    print "    for word in \"${COMP_WORDS[@]:1:COMP_CWORD-1}\"; do [ \"$word\" != -- ] || return 0; done"
    print "    for word in " all "; do"
    print "        [ \"$COMP_CWORD\" = 1 ] || [ \"${COMP_WORDS[1]}\" != $word ] || command=$word"
    print "    done"
    print "    case \"$command ${COMP_WORDS[COMP_CWORD-1]} $current\" in"
    for (i = 1; i <= count; i++) {
        options[owner[i]] = options[owner[i]] (names[i] == "" ? "" : " " names[i])
        for (n = value[i] == "" ? 0 : split(names[i], name); n > 0; n--) {
            print "    '" owner[i] " " name[n] " '*) words='" choices[i] "' ;;"
        }
    }
    for (c = 0; c <= command_count; c++) {
        print "    '" commands[c] " '*' -'*) words='" options[commands[c]] "' ;;"
    }
    print "    *) [ \"$COMP_CWORD\" != 1 ] || [ -z \"$current\" ] || words='" all "' ;;"
    print "    esac"
    print "    COMPREPLY=($(compgen -W \"$words\" -- \"$current\")) # if none, bash offers files"
    print "}"
    print "complete -o default -F _kprof kprof"
}
