# Takes these variables out of the environment until `restore_variables`. An inherited variable
# stays exported when a script assigns it, so the hook would get the script's value.
set_aside() {
    sessrec_names=
    for sessrec_name in "$@" script pattern found usual_ifs; do
        eval "[ -n \"\${$sessrec_name+set}\" ]" || continue
        eval "sessrec_value_of_$sessrec_name=\$$sessrec_name"
        sessrec_names="$sessrec_names $sessrec_name"
        unset "$sessrec_name"
    done
}

restore_variables() {
    for sessrec_name in $sessrec_names; do
        eval "export $sessrec_name=\"\$sessrec_value_of_$sessrec_name\""
    done
}

# Gives up unless one of these scripts is there. An interpreter that lacks its script exits 2,
# which an agent would take for a refusal.
need() {
    for script; do [ ! -e "$script" ] || return 0; done
    case ${1##*/} in *[\"\\]*) give_up 'its script is missing' ;; esac
    give_up "${1##*/} is missing"
}

# Tells whether the checkout has one of these paths or globs. The shell has no `**`, so git is
# asked for those. If git fails in a checkout, the answer is yes.
has_one_of() {
    for pattern; do
        case $pattern in *'**'*)
            [ -e .git ] || continue
            found=$(git ls-files -co --exclude-standard -- ":(glob)$pattern" ":(glob)$pattern/**") ||
                return 0
            [ -z "$found" ] || return 0
            continue
            ;;
        esac
        usual_ifs=$IFS IFS=''
        for found in "$pattern" $pattern; do [ ! -e "$found" ] || break; done
        IFS=$usual_ifs
        [ ! -e "$found" ] || return 0
    done
    return 1
}
