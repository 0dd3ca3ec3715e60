-- The same text runs on SQLite and PostgreSQL. Times are seconds since 1970. A released migration is never edited.

-- One row. Every write begins by updating it, which makes the replicas take turns.
CREATE TABLE counters (
  epoch BIGINT NOT NULL,
  last_application BIGINT NOT NULL,
  last_account BIGINT NOT NULL,
  kept_since BIGINT NOT NULL
);
INSERT INTO counters VALUES (0, 0, 0, 0);

-- The clusters that are watched. The server's own has an empty name.
CREATE TABLE sources (
  name TEXT PRIMARY KEY,
  seen_at BIGINT NOT NULL,
  levels_until BIGINT NOT NULL
);

CREATE TABLE gaps (
  source TEXT NOT NULL,
  since BIGINT NOT NULL,
  until BIGINT NOT NULL
);

CREATE TABLE accounts (
  id BIGINT PRIMARY KEY,
  source TEXT NOT NULL,
  cluster TEXT NOT NULL,
  namespace TEXT NOT NULL,
  queue TEXT NOT NULL,
  user_name TEXT NOT NULL,
  of_pods BIGINT NOT NULL,
  UNIQUE (source, cluster, namespace, queue, user_name, of_pods)
);

-- The other columns repeat what is searched for in the record, which is JSON.
CREATE TABLE applications (
  id BIGINT PRIMARY KEY,
  uid TEXT NOT NULL UNIQUE,
  source TEXT NOT NULL,
  is_pod BIGINT NOT NULL,
  is_present BIGINT NOT NULL,
  revision BIGINT NOT NULL,
  account BIGINT NOT NULL,
  name TEXT NOT NULL,
  state TEXT NOT NULL,
  type TEXT NOT NULL,
  tags TEXT NOT NULL,
  created_at BIGINT NOT NULL,
  ended_at BIGINT NOT NULL,
  running_meter TEXT NOT NULL,
  record TEXT NOT NULL
);
CREATE INDEX applications_by_end ON applications (ended_at, id, created_at, account, state, name, type, tags);
CREATE INDEX applications_by_name ON applications (name);
CREATE INDEX applications_present ON applications (source, is_pod) WHERE is_present = 1;
CREATE INDEX applications_running ON applications (account) WHERE running_meter <> '';

CREATE TABLE tallies (
  account BIGINT NOT NULL,
  type TEXT NOT NULL,
  state TEXT NOT NULL,
  applications BIGINT NOT NULL,
  PRIMARY KEY (account, type, state)
);

-- An owner is the UID of an application.
CREATE TABLE asks (
  owner TEXT NOT NULL,
  uid TEXT NOT NULL,
  revision BIGINT NOT NULL,
  last_ending BIGINT NOT NULL,
  endings_missed BIGINT NOT NULL,
  record TEXT NOT NULL,
  PRIMARY KEY (owner, uid)
);

CREATE TABLE endings (
  owner TEXT NOT NULL,
  uid TEXT NOT NULL,
  sequence BIGINT NOT NULL,
  seen_at BIGINT NOT NULL,
  record TEXT NOT NULL,
  PRIMARY KEY (owner, uid, sequence)
);

-- Usage that is spread evenly over a time within one day of UTC, in the units of a meter.
CREATE TABLE usage_spans (
  since BIGINT NOT NULL,
  until BIGINT NOT NULL,
  account BIGINT NOT NULL,
  resource TEXT NOT NULL,
  used DOUBLE PRECISION NOT NULL,
  preempted DOUBLE PRECISION NOT NULL
);
CREATE INDEX usage_spans_by_start ON usage_spans (since);

-- The sums of usage_spans.
CREATE TABLE usage_days (
  since BIGINT NOT NULL,
  account BIGINT NOT NULL,
  resource TEXT NOT NULL,
  used DOUBLE PRECISION NOT NULL,
  preempted DOUBLE PRECISION NOT NULL,
  PRIMARY KEY (since, account, resource)
);

-- Times in which some usage is missing, or is known only in total.
CREATE TABLE doubts (
  since BIGINT NOT NULL,
  until BIGINT NOT NULL,
  account BIGINT NOT NULL,
  is_missing BIGINT NOT NULL
);
CREATE INDEX doubts_by_end ON doubts (until);

-- Each queue's amounts times seconds, in steps of three lengths.
CREATE TABLE levels (
  source TEXT NOT NULL,
  queue TEXT NOT NULL,
  resource TEXT NOT NULL,
  step BIGINT NOT NULL,
  since BIGINT NOT NULL,
  seconds DOUBLE PRECISION NOT NULL,
  used DOUBLE PRECISION NOT NULL,
  pending DOUBLE PRECISION NOT NULL,
  guaranteed DOUBLE PRECISION NOT NULL,
  PRIMARY KEY (source, queue, resource, step, since)
);
CREATE INDEX levels_by_time ON levels (step, since);
