-- Format 2 keeps one record for each machine. The server moves the records, in
-- this transaction. The constraint stops a server of format 1 that is still running.
ALTER TABLE suil_records ADD CONSTRAINT not_format_1
    CHECK (name NOT IN ('memory', 'standing', 'pause', 'appointment')) NOT VALID;

-- A node can also fail as unknown.
ALTER TABLE convergence_runs DROP CONSTRAINT convergence_runs_failure_reason_check,
    ADD CONSTRAINT convergence_runs_failure_reason_check
    CHECK (failure_reason IN ('compile', 'unreachable', 'apply', 'verify', 'check', 'reverted', 'interrupted', 'unknown')) NOT VALID;

-- The table's own OID. Loading a dump gives the table another, which is how a
-- server can tell that the database was restored.
CREATE TABLE suil_origin (table_oid oid NOT NULL);
INSERT INTO suil_origin VALUES ('suil_origin'::regclass);

-- The lease on each running job of River's. See leases.go.
CREATE TABLE suil_leases (
    job        bigint PRIMARY KEY,
    account_id uuid NOT NULL,
    renewed_at timestamptz NOT NULL DEFAULT now(),
    replaced   boolean NOT NULL DEFAULT false
);
