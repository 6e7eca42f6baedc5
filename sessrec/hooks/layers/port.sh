#!/bin/sh
# What sessrec adds to the user's own hooks. Written by `sessrec sync`; changes here are not kept.
#
#   enter SOURCE [SCRIPT...]   prints the shell lines that take a hook to its checkout's top
#   furnish OLD_HEAD ...       as git's post-checkout hook, gives a new worktree its files
#   bridge SPEC                runs a hook that has `projects` or `also`
#
# Like the launcher it uses built-ins, and starts a process only to copy a file.

python=@PYTHON@
PATH=${PATH:+$PATH:}/usr/bin:/bin

if [ "$1" = bridge ]; then
    [ ! -x "$python" ] || exec "$python" -E -P -m sessrec.bridge "$2"
    cat >/dev/null
    echo '{"systemMessage":"sessrec skipped a hook, as its Python is gone. Install it again, then run: sessrec sync"}'
    exit 0
fi

exec 2>/dev/null

# The nearest checkout around $1 that has ported files: that of the repo $2, if one is given.
# A submodule has none of its own, so this leads out of it.
find_checkout() {
    top=$1
    while [ -n "$top" ]; do
        if [ -e "$top/.git" ]; then
            @READ_GIT_FOLDERS@
            repo=
            read -r repo <"$common/sessrec/id"
            [ -f "$common/@LIST@" ] && [ "${2:-$repo}" = "$repo" ] && return 0
        fi
        case $top in */*) top=${top%/*} ;; *) top= ;; esac
    done
    return 1
}

# A branch must not be able to steer a write to somewhere else.
is_behind_a_symlink() {
    part=$1
    while [ ! -L "$top/$part" ]; do
        case $part in */*) part=${part%/*} ;; *) return 1 ;; esac
    done
}

furnish() {
    while IFS= read -r file; do
        spare=$common/@SPARE_FOLDER@/$file
        copy=$top/$file
        if [ ! -e "$copy" ] && [ -f "$spare" ] && ! is_behind_a_symlink "$file"; then
            [ -d "${copy%/*}" ] || mkdir -p "${copy%/*}"
            # Hooks run side by side, and none may see half a file.
            cp -p "$spare" "$copy.$$@TEMP_SUFFIX@" && mv -f "$copy.$$@TEMP_SUFFIX@" "$copy"
        fi
    done <"$common/@LIST@"
}

# Sets $quoted to $1 as one shell word.
quote() {
    rest=$1 quoted=
    while [ "${rest#*\'}" != "$rest" ]; do
        quoted="$quoted${rest%%\'*}'\\''"
        rest=${rest#*\'}
    done
    quoted="'$quoted$rest'"
}

cd -P . || PWD=
if [ "$1" = furnish ]; then
    # Git gives a null id as the old HEAD of a new worktree.
    case $2 in *[!0]*) ;; *) find_checkout "$PWD" && furnish ;; esac
    exit 0
fi

source=$2
shift 2
started='' variable=SESSREC_TOP
case $source in @PROJECT_VARIABLES@ esac
# The agent may have gone on into another worktree of the repo, or out of it.
if find_checkout "${started:-$PWD}"; then
    find_checkout "$PWD" "$repo" || find_checkout "$started"
    furnish
else
    top=${started:-$PWD}
fi

for script; do
    case $script in /*) file=$script ;; \~/*) file=$HOME/${script#\~/} ;; *) file=$top/$script ;; esac
    [ ! -e "$file" ] || continue
    case $script in *[\"\\]*) script='its script' ;; esac
    message="sessrec skipped a hook, as $script is missing. Run: sessrec audit"
    if [ "$source" = git ]; then
        quote "$message"
        printf '%s\n' "printf '%s\\n' $quoted >&2; exit 0"
    else
        quote "{\"systemMessage\":\"$message\"}"
        printf '%s\n' "cat >/dev/null; printf '%s\\n' $quoted; exit 0"
    fi
    exit 0
done
quote "$top"
printf '%s\n' "cd $quoted; export SESSREC_TOP=$quoted $variable=$quoted"
