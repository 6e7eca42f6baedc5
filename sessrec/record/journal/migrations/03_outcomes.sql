ALTER TABLE turns ADD COLUMN model TEXT;
-- Of commands. NULL in those of earlier formats, which are judged by their exit code when read.
ALTER TABLE events ADD COLUMN outcome TEXT;
ALTER TABLE events ADD COLUMN verdicts TEXT;  -- Of each run in the line. See shell/outcomes.py.
-- Earlier formats took a call that never ran for a failure.
UPDATE events SET status = 'declined', detail = substr(detail, length('Stopped by the user: ') + 1)
    WHERE status = 'failed' AND exit_code IS NULL AND detail GLOB 'Stopped by the user[.:]*';
UPDATE events SET status = 'cancelled', detail = ''
    WHERE status = 'failed' AND detail = 'Sibling tool call errored';
-- They also kept what an editor sent before the prompt.
UPDATE events SET text = ltrim(substr(text, instr(text, '</ide_selection>') + 16), char(10, 32))
    WHERE kind = 'prompt' AND text GLOB '<ide_*</ide_selection>?*';
UPDATE events SET text = ltrim(substr(text, instr(text, '</ide_opened_file>') + 18), char(10, 32))
    WHERE kind = 'prompt' AND text GLOB '<ide_*</ide_opened_file>?*';
DELETE FROM sections;
ALTER TABLE sections ADD COLUMN highlights BLOB;  -- What the summary needs of it, as JSON.
