-- Sections and their highlights hold conclusions, and those are now drawn otherwise.
DELETE FROM sections;
UPDATE features SET stale = 1;
