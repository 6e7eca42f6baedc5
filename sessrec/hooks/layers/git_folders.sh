gitdir=$top/.git
if [ -f "$gitdir" ]; then
    read -r _ gitdir <"$top/.git"
    case $gitdir in /*) ;; *) gitdir=$top/$gitdir ;; esac
fi
common=$gitdir
if [ -f "$gitdir/commondir" ]; then
    read -r common <"$gitdir/commondir"
    case $common in /*) ;; *) common=$gitdir/$common ;; esac
fi
