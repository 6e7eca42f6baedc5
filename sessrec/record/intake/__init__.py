"""From the spool and from transcripts to turns and their events, redacted on the way."""
