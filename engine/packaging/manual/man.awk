# By hand, since awks disagree on backslashes in gsub's replacement.
function roff(words,    escaped, at, letter) {
    for (at = 1; at <= length(words); at++) {
        letter = substr(words, at, 1)
        escaped = escaped (letter == "\\" ? "\\e" : letter == "-" ? "\\-" : letter == "\n" ? "\n\\&" : letter)
    }
    return "\\&" escaped
}

function describe(item,    shown) {
    if (kind[item] == "usage" && owner[item] != "") {
        print ".PP\n\\fB" roff(text[item]) "\\fR"
    } else if (kind[item] == "paragraph") {
        print ".PP\n" roff(text[item])
    } else if (kind[item] == "option") {
        shown = names[item]
        gsub(/ /, ", ", shown)
        print ".TP\n\\fB" roff(shown) "\\fR" (value[item] == "" ? "" : " \\fI" roff(value[item]) "\\fR")
        print roff(text[item])
    }
}

END {
    print ".TH KPROF 1 \"\" \"" version "\" \"User Commands\"\n.ad l\n.nh"
    print ".SH NAME\nkprof \\- profiler for K proofs on the Haskell backend\n.SH SYNOPSIS"
    for (i = 1; i <= count; i++) {
        if (kind[i] == "usage" && owner[i] == "") print "\\fB" roff(text[i]) "\\fR\n.br"
    }
    print ".SH DESCRIPTION"
    for (i = 1; i <= count; i++) {
        if (i > 1 && owner[i] != owner[i - 1]) print ".SH KPROF " toupper(owner[i])
        describe(i)
    }
    print ".SH EXIT STATUS\n0 for success, 1 for a failure, 2 for wrong usage."
    print ".SH FILES\nUnder the prefix that kprof is installed in:"
    print ".TP\n.I share/doc/kprof\nThe manual."
    print ".TP\n.I share/kprof/reports\nThe shipped reports, to read and copy."
}
