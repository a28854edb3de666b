# Prints what zsh offers at the end of a command line. Usage: complete.zsh COMPLETION_FILE LINE
# Completion needs a terminal, so an interactive zsh is run in one, with compadd telling its words.
zmodload zsh/zpty
export COMPLETION=$1 OFFERS=$(mktemp)
zpty shell zsh -fi
zpty -w shell '
autoload -U compinit; compinit -u -D; _kprof() { source $COMPLETION }; compdef _kprof kprof
compadd() {
  local -a found
  [[ " ${@[1,(i)(-|--)]} " == *" -"[OAD]" "* ]] || { builtin compadd -O found "$@"; print -rl -- $found >>$OFFERS }
  builtin compadd "$@"
}
offer() { zle complete-word; BUFFER=exit; zle accept-line }; zle -N offer; bindkey "^I" offer
unsetopt autolist; print REA"DY"'
zpty -r shell screen '*READY*'
zpty -wn shell "$2"$'\t'
while zpty -r shell screen; do :; done
cat $OFFERS
rm $OFFERS
