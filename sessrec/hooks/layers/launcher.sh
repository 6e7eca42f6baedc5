#!/bin/sh
# sessrec-hook SOURCE EVENT [ARG]: the one program that sessrec's hooks run.
# Written by `sessrec sync`; changes here are not kept.
#
# It runs inside other people's agents and commits, so it always exits 0, stays silent and
# uses shell built-ins wherever it can: each extra process costs about a millisecond.

data=@DATA@
python=@PYTHON@

# The `bin` layer's scripts come through here, with their own output and exit codes.
if [ "$1" = --script ] && [ -x "$python" ]; then
    shift
    exec "$python" -E -P -m sessrec.recipe_scripts "$@"
fi
[ "$1" != --script ] || exit 0

exec 2>/dev/null
PATH=${PATH:+$PATH:}/usr/bin:/bin # A GUI's PATH can be bare.
spool=$data/spool

# --- Detached: run the worker unless one is on its way or, given EVENT FOLDER, consolidate. ---

worker_is_awake() {
    # A process id can be reused, so a claim also has to be fresh. The worker renews it.
    pid=
    read -r pid <"$data/awake"
    { [ -z "$pid" ] || kill -0 "$pid"; } && [ -n "$(find "$data/awake" -mmin -1)" ]
}

limit_spool() {
    # shellcheck disable=SC2046 # Splitting du's line into words is the point.
    set -- $(du -sk "$spool")
    [ "${1:-0}" -lt @SPOOL_KIB@ ] || true >"$data/spool-full"
}

if [ "$1" = --wake ]; then
    trap '' INT
    exec 3>&- 4>&- 5>&- 6>&- 7>&- 8>&- 9>&- # Or a caller's pipe would wait for the worker.
    cd "$data" || exit 0
    [ $# -eq 1 ] || exec "$python" -E -P -m sessrec.consolidator "$data" "$2" "$3"
    if ! (set -C && echo $$ >"$data/awake"); then
        worker_is_awake && exit 0
        echo $$ >"$data/awake"
    fi
    if ! "$python" -E -P -m sessrec.worker "$data" $$; then
        true >"$data/stalled"
        limit_spool
        rm -f "$data/awake"
    fi
    exit 0
fi

# --- In the foreground: write one spool file. ---

discard() {
    # Input left unread would break the caller's pipe.
    [ -t 0 ] || cat >/dev/null
    exit 0
}

# An empty file can still be made where a size limit has stopped the event.
drop() {
    true >"$data/dropped-$1"
    discard
}

# Briefings are in Claude Code's form. Some agents want the same text under a key of their own.
in_agents_form() {
    key=
    case $agent in @CONTEXT_KEYS@ esac
    if [ -z "$key" ]; then
        cat "$@"
    else
        sed "s/^{.*\"SessionStart\", \"additionalContext\"/{\"$key\"/; s/}}\$/}/" "$@"
    fi
}

# Sets `value` to the payload's text under the key $1, if that is a plain word.
read_field() {
    value=
    case $payload in *\""$1"\"*) value=${payload#*\""$1"\"} ;; esac
    value=${value#*\"}
    value=${value%%\"*}
    case $value in *[!A-Za-z0-9_-]*) value= ;; esac
}

# Prints the items in the file $1 that the session has not been told, and notes them as told.
# memory/updates.py describes the file. What doesn't fit waits for the next resume.
tell_news() {
    told=$told awk -F '\t' -v session="$session" '
        BEGIN {
            told = ENVIRON["told"]
            while ((getline digest <told) > 0) known[digest]
            close(told)
        }
        NR == 1 { room = $2; opening = $3; closing = $4; next }
        !($1 in known) && $2 != session {
            item = ($3 == heading ? "" : $3) $4
            if (length(news item) > room + 0) next
            news = news item
            heading = $3
        }
        { print $1 >told }
        END { if (news != "") print opening news closing }
    ' "$1"
}

# Sets `session`, and `told`, the file that notes what it has been told.
read_session() {
    payload=
    [ -t 0 ] || payload=$(head -c 4096) # A first prompt may follow, of any length.
    read_field session_id
    [ -n "$value" ] || read_field sessionId
    session=$value
    told=$common/sessrec/memory/told/$agent-$session
}

# Prints the briefing that has waited for a prompt.
brief_with_prompt() {
    read_session
    [ -s "$told.due" ] || return 0
    cat "$told.due"
    true >"$told.due"
}

# Prints the briefing $1, or only the news to a resumed session that already holds one.
brief() {
    read_session
    case $agent in @BRIEFED_WITH_A_PROMPT@) exec >"$told.due" ;; esac
    read_field source
    case $agent in @KEEPING_BRIEFINGS@) ;; *) session= ;; esac
    if [ "$value" = resume ] && [ -n "$session" ] && [ -s "$told" ]; then
        tell_news "$1.items" | in_agents_form
    elif [ -f "$1.json" ]; then
        # `resume --with` has put the feature's brief in the prompt, so only memories are left.
        case $SESSREC_HANDED_OVER:$value in
        1:compact | 1:clear | 1:resume) in_agents_form "$1.json" ;;
        1:*) [ ! -f "$context/default.json" ] || in_agents_form "$context/default.json" ;;
        *) in_agents_form "$1.json" ;;
        esac
        [ -z "$session" ] || cut -f 1 "$1.items" >"$told"
    elif [ -f "$told" ]; then
        true >"$told"
    fi
}

wake() {
    trap '' HUP # Inherited, so that a terminal that closes just now can't catch the worker early.
    if command -v setsid >/dev/null; then
        setsid "$0" --wake "$@" </dev/null >/dev/null &
    else
        # Job control, where the shell has it, gives the worker a process group of its own.
        [ -z "$BASH_VERSION" ] || set -m
        "$0" --wake "$@" </dev/null >/dev/null &
    fi
}

# The runner of ported hooks asks for a drain when its notes pile up.
if [ "$1" = --drain ]; then
    wake
    exit 0
fi

# Keeps only which session this is, so that no later reading of its transcript records the turn.
mark_off_record() {
    case $1:$2 in memory:* | *[Tt]ool*) discard ;; esac
    umask 077
    [ -d "$data/off-record" ] || mkdir "$data/off-record"
    mark=$data/off-record/$$-0
    while [ -e "$mark.mark" ]; do mark=${mark}0; done
    fields='session_id|sessionId|conversation_id|session|transcript_path|transcriptPath'
    {
        echo "$1"
        [ -t 0 ] || LC_ALL=C grep -aoE "\"($fields)\" *: *\"[^\"]+\""
    } >"$mark"
    mv "$mark" "$mark.mark"
    discard
}

[ "$CLAUDE_CONSOLIDATION_RUNNING" != 1 ] || discard
case $SESSREC_DISABLE in '' | 0) disabled= ;; *) disabled=1 ;; esac
[ -z "$disabled" ] || [ "$1" = git ] || mark_off_record "$1" "$2"

# Where we are, read from git's files as they stand at this instant.
agent=$1
[ "$1" != memory ] || agent=$3
case $agent in @FOLDERS@ esac
started=
# shellcheck disable=SC2034 # The cases also set `variable`, for the bridge.
case $1 in @PROJECT_VARIABLES@ esac
cd -P . || PWD=
top=$PWD
while [ -n "$top" ] && [ ! -e "$top/.git" ]; do top=${top%/*}; done
gitdir='' common='' repo='' ref='' head='' rebasing=''
if [ -n "$top" ]; then
    @READ_GIT_FOLDERS@
    read -r repo <"$common/sessrec/id"
    read -r head <"$gitdir/HEAD"
    case $head in
    'ref: refs/heads/.invalid') # Reftable keeps HEAD out of the shell's reach.
        ref=$(git symbolic-ref -q HEAD)
        head=$(git rev-parse -q --verify HEAD)
        ;;
    'ref: '*)
        ref=${head#ref: } head=
        # A packed branch has no file, and only git's own events are worth a process for that.
        read -r head <"$common/$ref" || [ "$1" != git ] || head=$(git rev-parse -q --verify HEAD)
        ;;
    esac
    for state in rebase-merge rebase-apply; do
        [ ! -f "$gitdir/$state/head-name" ] || read -r rebasing <"$gitdir/$state/head-name"
    done
fi

# Only its time is kept, so that the audit doesn't take git's hooks for dead.
if [ -n "$disabled" ]; then
    [ -z "$repo" ] || true >"$common/sessrec/fired-disabled"
    discard
fi

# A hook in the user's own settings fires everywhere. Outside any repo, a session may be about to
# work on the repos below it. In an unlisted repo it is left alone.
[ "$3" != everywhere ] || [ -n "$repo" ] || [ -z "$top" ] || discard

# Memory spools no payload, so nothing of an unmanaged repo's session is ever recorded.
if [ "$1" = memory ] && [ -z "$SESSREC_PROBE" ]; then
    [ -n "$top" ] || discard
    [ "$2" != @MEMORY_PROMPT@ ] || { brief_with_prompt; discard; }
    if [ "$2" = @MEMORY_START@ ]; then
        context=$common/sessrec/memory/context
        [ -f "$context/$ref.json" ] || ref=default
        [ ! -d "$context" ] || brief "$context/$ref"
    fi
    folder=$PWD
    while [ "$folder" != "$top" ] && [ ! -d "$folder/@AGENT_FOLDER@" ]; do folder=${folder%/*}; done
    if [ -d "$folder/@AGENT_FOLDER@" ] || [ -d "$common/../@AGENT_FOLDER@" ] || [ -n "$repo" ]; then
        wake "$2" "$PWD"
    fi
    discard
fi

case $1:$2 in
@GREETED@)
    if [ ! -x "$python" ] || [ -e "$data/stalled" ]; then
        echo '{"systemMessage":"sessrec cannot process its recordings. Events wait in its spool, up to @SPOOL_MIB@ MiB. Run: sessrec audit (install sessrec again if it is gone, then run: sessrec sync)"}'
    elif [ -e "$data/dropped-unwritable" ] || [ -e "$data/dropped-cut-short" ] ||
        { [ -e "$spool" ] && [ ! -w "$spool" ]; }; then
        echo '{"systemMessage":"sessrec could not write some events to its spool. Run: sessrec audit"}'
    fi
    ;;
esac

if [ -e "$data/spool-full" ]; then
    wake
    discard
fi

# In an agent's sandbox the data folder is read-only. Git's events then wait in the git folder.
if [ "$1" = git ] && [ -n "$repo" ] && [ -d "$data" ] && [ ! -w "$data" ]; then
    spool=$common/sessrec
fi

# Process ids repeat. Whoever creates NAME.part owns NAME, unless NAME.event is still waiting.
umask 077
[ -d "$spool" ] || mkdir "$spool"
[ -w "$spool" ] || drop unwritable
trap '' XFSZ
set -C
attempt=0
until name=$spool/$$-$attempt && [ ! -e "$name.event" ] && true >"$name.part" &&
    [ ! -e "$name.event" ]; do
    attempt=$((attempt + 1))
    [ $attempt -lt 1000 ] || { set +C && drop unwritable; }
done
set +C

if {
    printf '%s\0' sessrec-spool-1 "source=$1" "event=$2" "argument=$3" "cwd=$PWD" "worktree=$top" \
        "common=$common" "repo=$repo" "ref=$ref" "head=$head" "rebasing=$rebasing" \
        "probe=$SESSREC_PROBE" "started=$started" @SESSIONS@ '' &&
        case $1:$2 in git:post-commit | git:post-merge) ;; *) [ -t 0 ] || cat ;; esac
} >>"$name.part"; then
    mv "$name.part" "$name.event"
else
    rm -f "$name.part"
    drop cut-short
fi

case $1:$2 in @WAKING@) [ ! -w "$data" ] || wake ;; esac
exit 0
