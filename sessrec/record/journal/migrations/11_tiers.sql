ALTER TABLE usage ADD COLUMN tier TEXT;  -- NULL for the standard one.
ALTER TABLE usage ADD COLUMN itemised INTEGER NOT NULL DEFAULT 0;  -- One step of a reply, not its sum.
DELETE FROM price_basis;  -- So that every turn is priced again.
