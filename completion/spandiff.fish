# Completion for fish. The program itself lists its commands and flags.

function __spandiff_complete
    set -l words (commandline -opc)
    set -l commands ($words[1] help commands 2>/dev/null)
    set -l command open
    for earlier in $words[2..]
        if contains -- $earlier (string split -f1 \t -- $commands)
            set command $earlier
            set commands
        end
    end
    set -l flags
    for line in ($words[1] help flags $command 2>/dev/null)
        set -l fields (string split \t -- $line)
        if test "$fields[1]" = "$words[-1]"; and test "$fields[2]" != -
            string match -q '*|*' -- $fields[2]; and string split '|' -- $fields[2]
            return
        end
        set -a flags $fields[1]\t$fields[3]
    end
    if string match -q -- '-*' (commandline -ct)
        string join \n -- $flags
    else
        string join \n -- $commands
    end
end

complete -c spandiff -a '(__spandiff_complete)'
