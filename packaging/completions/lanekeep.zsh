#compdef lane lane-envscrub lane-evidence lane-exec lane-guard
# Completion for lanekeep's programs. Each answers `--complete WORD...` from its own definitions.

local -a lines offers
local line program=${${(Q)words[1]}/#\~/$HOME} result=1
lines=("${(@f)$($program --complete "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)}")

if [[ $lines[1] == command\ * ]]; then
  shift ${lines[1]#command } words
  (( CURRENT -= ${lines[1]#command } ))
  _normal
  return
fi

for line in "${(@)lines[2,-1]}"; do
  offers+=("${${${line%$'\t'}//:/\\:}/$'\t'/:}")
done
_describe -t values value offers && result=0

compset -P '--*='
case $lines[1] in
  files) _files && result=0 ;;
  folders) _files -/ && result=0 ;;
esac
return result
