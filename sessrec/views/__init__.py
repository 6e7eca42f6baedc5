"""What is worked out from the facts and git. All of it can be dropped and built again."""
