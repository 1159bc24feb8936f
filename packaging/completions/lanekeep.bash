# shellcheck shell=bash
# Completion for lanekeep's programs. Each answers `--complete WORD...` from its own definitions.

_lanekeep() {
  # Bash cuts words at = and :, so put together again those with no space between them.
  local rest=${COMP_LINE:0:COMP_POINT} words=() starts=() last=-1 i
  for ((i = 0; i <= COMP_CWORD; i++)); do
    if ((i == 0)) || [[ $rest == [[:space:]]* ]]; then starts[++last]=$i; fi
    rest=${rest#"${rest%%[![:space:]]*}"}
    words[last]+=${rest:0:${#COMP_WORDS[i]}}
    rest=${rest:${#COMP_WORDS[i]}}
  done

  local program=${words[0]//[\\\"\']/} kept=${words[last]%"$2"} adds at offer
  COMPREPLY=()
  {
    read -r adds at
    while IFS=$'\t' read -r offer _; do COMPREPLY+=("${offer#"$kept"}"); done
  } < <("${program/#\~/$HOME}" --complete "${words[@]:1}" 2>/dev/null)

  case $adds in
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
    command)
      if declare -F _command_offset >/dev/null; then
        _command_offset "${starts[at]}"
      elif ((at == last)); then
        mapfile -t COMPREPLY < <(compgen -c -- "$2")
      else
        compopt -o default
      fi
      ;;
  esac
}

complete -F _lanekeep lane lane-envscrub lane-evidence lane-exec lane-guard
