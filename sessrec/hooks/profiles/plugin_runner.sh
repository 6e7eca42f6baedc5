#!/bin/sh
# Starts one of this plugin's hooks, by its id, at the top of the checkout.
# Written by `sessrec profile export`; changes here are not kept.

@RUNNER_BASICS@

set_aside folder here plugin repo top

sessrec_id=$1
plugin=$(CDPATH='' cd "$(dirname "$0")/.." && pwd) || exit 1

# Ends a run that cannot take place. Claude Code shows why, and follows the hook's `onFailure`.
give_up() {
    cat >/dev/null
    echo "The hook $sessrec_id did not run, as $1." >&2
    exit 1
}

# Ends a hook whose conditions don't hold. Input left unread would break the caller's pipe.
pass() {
    cat >/dev/null
    exit 0
}

case ,$SESSREC_SKIP, in *[,\ ]"$sessrec_id"[,\ ]*) pass ;; esac

# Prints the top of the checkout around the folder $1, or that folder if it is in none.
top_of() {
    folder=$1
    while [ ! -e "$folder/.git" ]; do
        case $folder in /*) folder=${folder%/*} ;; *) folder=$1 && break ;; esac
    done
    printf '%s\n' "${folder:-/}"
}

git_folder_of() {
    cd "$1" && folder=$(git rev-parse --git-common-dir) && cd "$folder" && pwd -P
} 2>/dev/null

# The agent may have gone on into another worktree of the repo.
top=$(top_of "${CLAUDE_PROJECT_DIR:-$PWD}")
here=$(top_of "$PWD")
if [ "$here" != "$top" ] && repo=$(git_folder_of "$top"); then
    [ "$(git_folder_of "$here")" != "$repo" ] || top=$here
fi

cd "$top" || give_up 'its checkout cannot be entered'
export CLAUDE_PROJECT_DIR="$top" SESSREC_TOP="$top" SESSREC_SCRIPTS="$plugin/scripts"
export PYTHONDONTWRITEBYTECODE=1 # The plugin may be in a work tree.
unset CLAUDE_PLUGIN_ROOT

@HOOKS@
give_up 'this plugin does not have it'
