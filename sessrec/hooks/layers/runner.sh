#!/bin/sh
# sessrec-hook-run: starts the user's ported hooks, and notes how each run went.
# Written by `sessrec sync`; changes here are not kept.
#
#   start FILE [ARG...]    runs the hook that the repo's .git/@HOOKS_FOLDER@/FILE describes
#   everywhere FILE        the same from the user's own settings; other repos are left alone
#   furnish OLD_HEAD ...   as git's post-checkout hook, gives a new worktree its files
#
# A run leaves NAME.start and NAME.end in the folder `runs`, and their mtimes time it.
# Like the launcher, this uses built-ins wherever it can.

@RUNNER_BASICS@

# Every variable that this script or a hook's file assigns.
set_aside agent can_refuse common copy data event file gitdir hook id ids is_skipped keys list \
    message mode must_answer note outcome part python repo said scope scopes seconds shown_as \
    source spare spec started status timeout top typo updates variable watcher word

data=@DATA@
python=@PYTHON@
mode=$1

# --- The checkout. ---

# Finds the nearest checkout around $1 whose git folder has the file $2: one of the repo $3, if
# that is given. A submodule has no such file, so this leads out of it.
find_checkout() {
    top=$1
    while [ -n "$top" ]; do
        if [ -e "$top/.git" ]; then
            @READ_GIT_FOLDERS@
            repo=
            read -r repo <"$common/sessrec/id"
            [ -f "$common/$2" ] && [ "${3:-$repo}" = "$repo" ] && return 0
            [ "$mode" != everywhere ] || return 1
        fi
        case $top in */*) top=${top%/*} ;; *) top= ;; esac
    done
    return 1
} 2>/dev/null

# A branch must not be able to steer a write to somewhere else.
is_behind_a_symlink() {
    part=$1
    while [ ! -L "$top/$part" ]; do
        case $part in */*) part=${part%/*} ;; *) return 1 ;; esac
    done
}

# Sets $spare to the file that a work tree's $1 is to be a copy of.
find_spare() {
    spare=$common/@ORIGINALS_FOLDER@/$1
    [ -f "$spare" ] || spare=$common/@SPARE_FOLDER@/$1
}

# Puts back the files that `sync` wants in this kind of checkout.
furnish() {
    list=$common/@MAIN_LIST@
    [ ! -f "$gitdir/commondir" ] || list=$common/@LIST@
    [ -f "$list" ] || return 0
    while IFS= read -r file; do
        find_spare "$file"
        copy=$top/$file
        if [ ! -e "$copy" ] && [ -f "$spare" ] && ! is_behind_a_symlink "$file"; then
            [ -d "${copy%/*}" ] || command -p mkdir -p "${copy%/*}"
            # Hooks run side by side, and none may see half a file.
            command -p cp -p "$spare" "$copy.$$@TEMP_SUFFIX@" &&
                command -p mv -f "$copy.$$@TEMP_SUFFIX@" "$copy"
        fi
    done <"$list"
} 2>/dev/null

cd -P . 2>/dev/null || PWD=
if [ "$mode" = furnish ]; then
    # Git gives a null id as the old HEAD of a new worktree.
    case $2 in *[!0]*) ;; *) find_checkout "$PWD" @LIST@ && furnish ;; esac
    exit 0
fi

# --- The notes of a run. ---

# NAME.start says whose run it is, and NAME.end how it ended: passed, refused, failed, timeout,
# skipped (it was no run) or stopped (by a signal). NAME.out holds its output while it runs.
shown_as='' # What the agent calls the hook, if not by its command.

# Has the notes drained at about every hundredth, since no recording hook may ever do so. Fails if
# so many wait that the drain must be broken.
make_room() {
    set -- "$data"/runs/*.start
    # Hooks start side by side, so the count can pass over a round number.
    [ $# -lt 100 ] || [ $(($# % 100)) -gt 3 ] || "$data/@LAUNCHER@" --drain </dev/null >/dev/null
    [ $# -lt 1000 ] || [ ! -e "$data/stalled" ]
}

# Leaves NAME.late half a second before the hook's time is up. Codex ends a hook with a signal that
# cannot be handled, and nothing else would tell its time-out from an interrupt.
mark_if_late() {
    seconds=${timeout:-600}
    {
        # A child that has only just been forked would miss a TERM.
        trap 'kill -s KILL $!; exit' TERM
        sleep "$((${seconds%.*} - 1)).5" &
        wait $! && kill -0 $$ && true >"$note.late"
    } </dev/null >/dev/null 2>&1 &
    watcher=$!
    trap 'kill "$watcher" 2>/dev/null' EXIT
}

# Sets $note, or leaves it empty if nothing can be written. The hook runs either way.
note_start() {
    agent=$source
    # Copilot CLI runs Claude Code's hooks too.
    [ "$source" != claude ] || [ -z "$COPILOT_PROJECT_DIR" ] || agent=copilot
    [ -n "$SESSREC_RUNS" ] || make_room || return 0
    note=${SESSREC_RUNS:-$data/runs}/$$-0
    [ -d "${note%/*}" ] || command -p mkdir -m 700 "$data/runs"
    set -C
    # Process ids repeat.
    while [ -e "$note.start" ] || [ -e "$note.end" ]; do note=${note}0; done
    printf '%s\n' "repo=$repo" "id=$id" "agent=$agent" "event=$event" "timeout=$timeout" \
        "shown_as=$shown_as" >"$note.start" || note=
    set +C
    [ "$agent" != codex ] || [ -z "$note" ] || mark_if_late
} 2>/dev/null

# The bridge knows more than an exit code tells, so a note that it has left stands.
note_end() {
    [ -z "$note" ] || [ -e "$note.end" ] || echo "$1" >"$note.end"
} 2>/dev/null

# --- A hook's conditions. ---

scopes='' # JSON tables of `projects` and `files`, each after a comma.
typo=''   # What is wrong with SESSREC_SKIP, in words that need no escaping in JSON or for sed.

# Ends a run that is left out on purpose. Its note shows the audit that the hook does fire.
leave_out() {
    note_end skipped
    [ "$source" = git ] && exit 0
    [ -t 0 ] || command -p cat >/dev/null
    [ -z "$typo" ] || echo "{\"systemMessage\":\"$typo\"}"
    exit 0
}

# Sets $typo if no synced repo has a hook with the id $1. Without the registry, nobody can tell.
check_id() {
    case $1 in *[!A-Za-z0-9_-]*) set -- 'a word' ;; esac
    command -p grep -q "\"hook_ids\": \[[^]]*\"$1\"" "$data/@REGISTRY@" 2>/dev/null
    [ $? -ne 1 ] || typo="SESSREC_SKIP has $1, which is no hook's id. Run: sessrec hooks list"
}

# Leaves the hook out if SESSREC_SKIP has one of these ids. A mistyped id stops git, if it can.
unless_skipped() {
    [ -n "$SESSREC_SKIP" ] || return 0
    ids=" $* " is_skipped='' usual_ifs=$IFS IFS=", $IFS"
    set -f
    for word in $SESSREC_SKIP; do
        case $ids in *" $word "*) is_skipped=1 ;; *) [ -z "$word" ] || check_id "$word" ;; esac
    done
    set +f
    IFS=$usual_ifs
    [ -z "$typo" ] || echo "$typo" >&2
    if [ -n "$typo" ] && [ -n "$can_refuse" ]; then
        note_end skipped
        exit 1
    fi
    [ -z "$is_skipped" ] || leave_out
}

# Adds the scope $1. If paths follow, the checkout must have one of them.
add_scope() {
    scope=$1
    shift
    if [ $# -eq 0 ] || has_one_of "$@"; then scopes=$scopes,$scope; fi
}

need_a_scope() {
    [ -n "$scopes" ] || leave_out
}

# Leaves a git hook out if the bridge finds that no file in its scopes changes. In doubt, it runs.
need_a_change_in_scope() {
    [ -x "$python" ] && [ -z "$SESSREC_ANY_CHANGE" ] || return 0 # `hooks test` sets that.
    updates=''
    if [ "$event" = pre-push ]; then
        updates=$(command -p cat)
        [ -n "$updates" ] || return 0 # A hook manager may have kept git's input.
    fi
    spec="{\"agent\":\"git\",\"event\":\"$event\"}"
    said=$(printf %s "$updates" | "$python" -E -P -m sessrec.bridge "$spec" "[${scopes#,}]" "$1")
    [ "$said" != skipped ] || leave_out
    # Git's input can be read once, so the hook gets a copy.
    [ -z "$updates" ] || exec <<UPDATES
$updates
UPDATES
}

# --- What a hook's file calls. ---

# Ends a run that cannot take place. $1 says why, in words that need no escaping in JSON.
give_up() {
    note_end failed
    # Input left unread would break the caller's pipe.
    [ "$source" = git ] || [ -t 0 ] || command -p cat >/dev/null
    if [ -n "$must_answer" ]; then
        message="sessrec refused this, as the hook $id gave no answer: $1. Run: sessrec audit"
        if [ "$source" = copilot ]; then
            # Copilot CLI lets a prompt through whatever the exit code is.
            printf '{"permissionDecision":"deny","permissionDecisionReason":"%s",' "$message"
            printf '"decision":"block","reason":"%s"}\n' "$message"
            exit 0
        fi
        echo "$message" >&2
        exit 2
    fi
    message="sessrec skipped the hook $id, as $1. Run: sessrec audit"
    if [ "$source" = git ]; then echo "$message" >&2; else echo "{\"systemMessage\":\"$message\"}"; fi
    exit 0
}

# Gives up if the work tree has other code than the profile's at one of these paths.
need_unchanged() {
    for file; do
        find_spare "$file"
        [ -e "$file" ] || [ -e "$spare" ] || continue
        ! command -p cmp -s "$file" "$spare" || continue
        case $file in *[\"\\]*) file='a script' ;; esac
        give_up "$file in this checkout is not the one in the profile"
    done
}

# Call it in a subshell.
become_hook() {
    restore_variables
    exec "$@"
}

run_for_git() {
    (become_hook "$@")
    status=$?
    if [ $status -eq 0 ]; then
        note_end passed
    elif [ $status -ge 126 ] || [ -z "$can_refuse" ]; then
        note_end failed
    else
        note_end refused
    fi
    exit $status
}

# Corrects $outcome by what the hook's JSON says. Claude Code rejects some answers, and goes on.
judge_answer() {
    keys='"(permissionDecision|permission|decision|hookEventName)" *: *"[A-Za-z]*"'
    said=$(command -p grep -aoE "$keys|\"hookSpecificOutput\"|\"continue\" *: *false" "$note.out")
    case $said in *'"deny"'* | *'"block"'* | *'"continue"'*) outcome=refused ;; esac
    [ "$agent" = claude ] && [ "$status" -ne 2 ] || return 0
    case $said in *'"hookEventName"'*) ;; *'"hookSpecificOutput"'*) outcome=failed ;; esac
    case $said in *'"approve"'* | *'"block"'*) ;; *'"decision"'*) outcome=failed ;; esac
}

# Prints the hook's output, with $typo as its message if the answer has room for one.
print_answer() {
    if [ -z "$typo" ] || [ "$status" -ne 0 ] || command -p grep -q '"systemMessage"' "$note.out"; then
        command -p cat "$note.out"
    elif command -p grep -q '[^{}[:space:]]' "$note.out"; then
        command -p sed "1s/^{/{\"systemMessage\":\"$typo\",/" "$note.out"
    else
        echo "{\"systemMessage\":\"$typo\"}"
    fi
}

stop() {
    kill -s TERM $! 2>/dev/null
    note_end stopped
    true >"$note.out"
    trap - "$1"
    kill -s "$1" $$
}

# Runs a hook for an agent, and sets $status and $outcome. Its output passes through a file, since
# a pipe would wait for whatever the hook leaves running.
attend() {
    if [ -z "$note" ]; then
        (become_hook "$@")
        status=$?
        return
    fi
    trap 'stop TERM' TERM
    trap 'stop INT' INT
    trap 'stop HUP' HUP
    # In the background, or a signal would not be handled until the hook had ended.
    { become_hook "$@" <&3 3<&- >>"$note.out" & } 3<&0
    wait $! 2>/dev/null
    status=$?
    case $status in 0) outcome=passed ;; 2) outcome=refused ;; *) outcome=failed ;; esac
    [ -s "$note.out" ] || [ -n "$typo" ] || return 0
    print_answer
    [ -e "$note.end" ] || judge_answer
    true >"$note.out"
}

run() {
    attend "$@"
    note_end "$outcome"
    exit $status
}

attend_bridge() {
    [ -x "$python" ] || give_up 'the Python of sessrec is gone'
    unset SESSREC_RUN
    [ -z "$note" ] || export SESSREC_RUN="$note"
    attend "$python" -E -P -m sessrec.bridge "$1" "[${scopes#,}]"
}

# For a hook of this agent that is kept to some events. The exit code is the hook's.
run_filtered() {
    attend_bridge "$1"
    note_end "$outcome"
    exit $status
}

# For a hook that must answer, of an agent that has no such setting.
run_watched() {
    attend_bridge "$1"
    case $status in 0 | 2) ;; *) give_up 'it failed or timed out' ;; esac
    note_end "$outcome"
    exit $status
}

# For a hook of another agent. The answer is in what the bridge prints.
run_translated() {
    attend_bridge "$1"
    [ $status -eq 0 ] || give_up 'sessrec could not translate it'
    note_end "$outcome"
    exit 0
}

# --- Finding the hook's file, and following it. ---

hook=@HOOKS_FOLDER@/$2
source=${2%%.*}
id=${2#*.}
id=${id%%.*}
shift 2
note='' outcome='' event='' timeout='' must_answer='' can_refuse='' started='' variable=SESSREC_TOP
case $source in @PROJECT_VARIABLES@ esac

# The agent may have gone on into another worktree of the repo, or out of it.
if find_checkout "${started:-$PWD}" "$hook"; then
    [ "${started:-$PWD}" = "$PWD" ] || find_checkout "$PWD" "$hook" "$repo" ||
        find_checkout "$started" "$hook"
    furnish
elif [ "$source" = git ]; then
    top=$PWD common=$(git rev-parse --git-common-dir) # A bare repo's folder has no .git.
    { read -r repo <"$common/sessrec/id"; } 2>/dev/null
else
    common=/dev/null
fi

# Anyone can make a .git in a shared folder such as /tmp.
# shellcheck disable=SC3067 # dash, bash and busybox all have -O.
if [ "$mode" = everywhere ] && [ ! -O "$common/$hook" ]; then
    [ -t 0 ] || command -p cat >/dev/null
    exit 0
fi
must_answer=$SESSREC_MUST_ANSWER
unset SESSREC_MUST_ANSWER
[ -f "$common/$hook" ] || give_up 'this repo does not have it now'

cd "$top" || give_up 'its checkout cannot be entered'
export SESSREC_TOP="$top" SESSREC_SCRIPTS="$common/@SPARE_FOLDER@" "$variable=$top"
# shellcheck disable=SC1090 # `sync` writes it.
. "$common/$hook"
