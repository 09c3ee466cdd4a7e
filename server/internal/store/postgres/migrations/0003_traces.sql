-- Format 3 records what Suil created on each machine, and keeps the originals of files.
-- A server of format 2 would drop those traces, so it must not start.

-- What a run did once, in place of converging the machine: a task's name, "exec" or "fetch".
ALTER TABLE convergence_runs ADD COLUMN action text;
