-- Format 3 records what Suil created on each machine, and keeps the originals of files.
-- No table changes, but a server of format 2 would drop those traces, so it must not start.
SELECT 1;
