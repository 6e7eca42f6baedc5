"""The orchestrator: profiles and their layers, the planner, sync and the audit."""
