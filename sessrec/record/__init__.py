"""Facts and the user's decisions: taking them in, merging, forgetting and backing them up."""
