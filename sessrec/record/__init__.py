"""From the spool to the journal: reading events, redacting them and filing them."""
