-- accounts, resources, convergence_runs and usage_events are for users' own SQL,
-- so their names and columns only grow. The rest is private.

CREATE TABLE accounts (
    id         uuid PRIMARY KEY,
    name       text,
    created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE resources (
    id         uuid PRIMARY KEY,
    account_id uuid NOT NULL REFERENCES accounts,
    kind       text NOT NULL DEFAULT 'server' CHECK (kind IN ('server', 'virtual_machine')),
    name       text NOT NULL DEFAULT '',
    created_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (account_id, id)
);

CREATE TABLE convergence_runs (
    id                uuid PRIMARY KEY CONSTRAINT id_is_v7 CHECK (substr(id::text, 15, 1) = '7'),
    account_id        uuid NOT NULL REFERENCES accounts,
    resource_id       uuid NOT NULL,
    tool              text NOT NULL CHECK (tool IN ('suil', 'cfengine', 'puppet', 'chef', 'ansible', 'salt', 'dsc')),
    trigger           text NOT NULL CHECK (trigger IN ('interval', 'push', 'event', 'manual', 'boot')),
    triggered_by      text NOT NULL CHECK (triggered_by ~ '^(user|schedule|event|pipeline):.'),
    config_revision   text NOT NULL CHECK (config_revision <> ''),
    noop              boolean NOT NULL DEFAULT false,
    started_at        timestamptz NOT NULL,
    finished_at       timestamptz,
    status            text CHECK (status IN ('unchanged', 'changed', 'failed', 'noop')),
    resources_total   integer CHECK (resources_total >= 0),
    resources_changed integer CHECK (resources_changed >= 0),
    resources_failed  integer CHECK (resources_failed >= 0),
    report_ref        text,
    external_ref      text,

    failure_reason    text CHECK (failure_reason IN ('compile', 'unreachable', 'apply', 'verify', 'check', 'reverted', 'interrupted')),
    failure_message   text,
    failure_hint      text,
    site_revision     text,
    site_commit       text,
    plan_id           text,
    partial           boolean NOT NULL DEFAULT false,

    FOREIGN KEY (account_id, resource_id) REFERENCES resources (account_id, id),
    CONSTRAINT ends_with_a_status       CHECK ((finished_at IS NULL) = (status IS NULL)),
    CONSTRAINT ends_after_its_start     CHECK (finished_at >= started_at),
    CONSTRAINT dry_run_never_changes    CHECK (NOT (noop AND status = 'changed')),
    CONSTRAINT only_a_dry_run_is_noop   CHECK (noop OR status <> 'noop'),
    CONSTRAINT only_a_failure_has_cause CHECK (failure_reason IS NULL OR status IS NOT DISTINCT FROM 'failed'),
    CONSTRAINT counts_add_up
        CHECK (coalesce(resources_changed, 0)::bigint + coalesce(resources_failed, 0) <= resources_total)
);

CREATE INDEX convergence_runs_by_machine ON convergence_runs (resource_id, started_at DESC, id DESC);
CREATE INDEX convergence_runs_by_job ON convergence_runs (external_ref, id) WHERE external_ref IS NOT NULL;
CREATE INDEX convergence_runs_by_time ON convergence_runs (account_id, started_at);

CREATE FUNCTION suil_refuse_edit() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE check_violation USING MESSAGE = format('run %s has finished, and is never edited', OLD.id);
END $$;

CREATE TRIGGER finished_rows_are_final BEFORE UPDATE ON convergence_runs
    FOR EACH ROW WHEN (OLD.finished_at IS NOT NULL) EXECUTE FUNCTION suil_refuse_edit();

CREATE TABLE usage_events (
    id           uuid PRIMARY KEY,
    account_id   uuid NOT NULL REFERENCES accounts,
    resource_id  uuid NOT NULL,
    meter        text NOT NULL,
    quantity     bigint NOT NULL DEFAULT 1,
    period_start timestamptz NOT NULL,
    period_end   timestamptz NOT NULL CHECK (period_end > period_start),
    FOREIGN KEY (account_id, resource_id) REFERENCES resources (account_id, id),
    UNIQUE (account_id, meter, period_start, resource_id)
);

-- The ordered tables of package records.
CREATE TABLE suil_records (
    account_id uuid NOT NULL,
    name       text COLLATE "C" NOT NULL,
    key        bytea NOT NULL,
    value      bytea NOT NULL,
    PRIMARY KEY (account_id, name, key)
);

-- The last commit of each server, which it looks up if the answer was lost.
CREATE TABLE suil_commits (
    writer uuid PRIMARY KEY,
    serial bigint NOT NULL,
    at     timestamptz NOT NULL DEFAULT now()
);
