# Completion for lanekeep's programs. Each answers `--complete WORD...` from its own definitions.

function __lanekeep_complete
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    set -l program (string replace -r '^~' $HOME -- $words[1])
    set -l lines ($program --complete $words[2..] "$typed" 2>/dev/null)
    string join \n -- $lines[2..]

    switch "$lines[1]"
        case files
            # A command that fish does not know gets its paths, after --flag= too.
            complete -C "__lanekeep_no_such_command $typed"
        case folders
            __fish_complete_directories "$typed"
        case 'command *'
            set -e words[1..(string replace 'command ' '' -- $lines[1])]
            set -q words[1]; and set words (string escape -- $words)
            complete -C "$words $typed"
    end
end

complete -c @program@ -f -a '(__lanekeep_complete)'
