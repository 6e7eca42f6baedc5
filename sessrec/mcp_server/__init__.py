"""The record, served to an agent over MCP."""
