END {
    print "# fish completion for kprof, made from its --help."
    for (c = 1; c <= command_count; c++) {
        all = all " " commands[c]
        gsub(/['\\]/, "", summary[commands[c]])
        print "complete -c kprof -n __fish_use_subcommand -a " commands[c] " -d '" summary[commands[c]] "'"
    }
    for (i = 1; i <= count; i++) {
        when = owner[i] == "" ? "not __fish_seen_subcommand_from" all : "__fish_seen_subcommand_from " owner[i]
        takes = value[i] == "" ? "" : takes_files(i) ? " -r" : " -x"
        takes = takes (choices[i] == "" ? "" : " -a '" choices[i] "'")
        for (n = split(names[i], name); n > 0; n--) {
            flag = name[n] ~ /^--/ ? "-l " substr(name[n], 3) : "-s " substr(name[n], 2)
            print "complete -c kprof -n '" when "' " flag takes " -d '" brief(i) "'"
        }
    }
}
