"""The reader in the browser. It only reads, through the same service as the command line."""
