-- Sections and their highlights hold conclusions, and those are now drawn otherwise.
DELETE FROM sections;
-- A digest may name a cure that nothing bore out, so the next session's start writes it again.
INSERT OR IGNORE INTO memory_held
    SELECT project FROM memories WHERE file = 'digest.md'
    AND project NOT IN (SELECT project FROM memory_runs WHERE called);
UPDATE memory_runs SET git_state = 'outdated' WHERE NOT called AND git_state IS NOT NULL;
