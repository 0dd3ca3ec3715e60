SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public._sqlx_migrations (
    version bigint NOT NULL,
    description text NOT NULL,
    installed_on timestamp with time zone DEFAULT now() NOT NULL,
    success boolean NOT NULL,
    checksum bytea NOT NULL,
    execution_time bigint NOT NULL
);
CREATE TABLE public.accounts (
    id bigint NOT NULL,
    source text NOT NULL,
    cluster text NOT NULL,
    namespace text NOT NULL,
    queue text NOT NULL,
    user_name text NOT NULL,
    of_pods bigint NOT NULL
);
CREATE TABLE public.applications (
    id bigint NOT NULL,
    uid text NOT NULL,
    source text NOT NULL,
    is_pod bigint NOT NULL,
    is_present bigint NOT NULL,
    revision bigint NOT NULL,
    account bigint NOT NULL,
    name text NOT NULL,
    state text NOT NULL,
    type text NOT NULL,
    tags text NOT NULL,
    created_at bigint NOT NULL,
    ended_at bigint NOT NULL,
    running_meter text NOT NULL,
    record text NOT NULL
);
CREATE TABLE public.asks (
    owner text NOT NULL,
    uid text NOT NULL,
    revision bigint NOT NULL,
    last_ending bigint NOT NULL,
    endings_missed bigint NOT NULL,
    record text NOT NULL
);
CREATE TABLE public.counters (
    epoch bigint NOT NULL,
    last_application bigint NOT NULL,
    last_account bigint NOT NULL,
    kept_since bigint NOT NULL
);
CREATE TABLE public.doubts (
    since bigint NOT NULL,
    until bigint NOT NULL,
    account bigint NOT NULL,
    is_missing bigint NOT NULL
);
CREATE TABLE public.endings (
    owner text NOT NULL,
    uid text NOT NULL,
    sequence bigint NOT NULL,
    seen_at bigint NOT NULL,
    record text NOT NULL
);
CREATE TABLE public.gaps (
    source text NOT NULL,
    since bigint NOT NULL,
    until bigint NOT NULL
);
CREATE TABLE public.levels (
    source text NOT NULL,
    queue text NOT NULL,
    resource text NOT NULL,
    step bigint NOT NULL,
    since bigint NOT NULL,
    seconds double precision NOT NULL,
    used double precision NOT NULL,
    pending double precision NOT NULL,
    guaranteed double precision NOT NULL
);
CREATE TABLE public.sources (
    name text NOT NULL,
    seen_at bigint NOT NULL,
    levels_until bigint NOT NULL
);
CREATE TABLE public.tallies (
    account bigint NOT NULL,
    type text NOT NULL,
    state text NOT NULL,
    applications bigint NOT NULL
);
CREATE TABLE public.usage_days (
    since bigint NOT NULL,
    account bigint NOT NULL,
    resource text NOT NULL,
    used double precision NOT NULL,
    preempted double precision NOT NULL
);
CREATE TABLE public.usage_spans (
    since bigint NOT NULL,
    until bigint NOT NULL,
    account bigint NOT NULL,
    resource text NOT NULL,
    used double precision NOT NULL,
    preempted double precision NOT NULL
);
INSERT INTO public._sqlx_migrations VALUES (1, 'history', '2027-01-01 08:20:36.247012+00', true, '\x6e0bbb238acd860c799f5e56be2636606133c37abbdbc8042a33cd4d70fbc1c989163a12052e8dead0af3039ec22e024', 12134604);
INSERT INTO public.accounts VALUES (1, '', '', 'default', 'a', 'default', 0);
INSERT INTO public.accounts VALUES (2, '', '', 'default', 'root.default', 'default', 1);
INSERT INTO public.accounts VALUES (3, '', '', 'default', 'b', 'default', 1);
INSERT INTO public.accounts VALUES (4, '', '', 'default', 'a', 'ann', 0);
INSERT INTO public.accounts VALUES (5, '', '', 'default', 'root.b', 'default', 1);
INSERT INTO public.accounts VALUES (6, '', '', 'default', 'root.a', 'ann', 0);
INSERT INTO public.accounts VALUES (7, '', '', 'default', 'root.a', 'default', 0);
INSERT INTO public.accounts VALUES (8, '', '', 'default', 'root.b', 'ann', 0);
INSERT INTO public.applications VALUES (2, 'uid-5', '', 1, 1, 26, 5, 'lone', 'Running', 'pod', ',,', 1893456000, 4611686018427387904, '{"asOf":"2030-01-01T00:00:00Z","resources":[{"name":"cpu","held":1000},{"name":"pods","held":1000}]}', '{"id":"application_1798791636260_0002","uid":"uid-5","namespace":"default","name":"lone","isPod":true,"user":"default","queue":"root.b","requestedQueue":"b","type":"POD","priority":0,"phase":"Running","incomplete":false,"reason":"","message":"","createdAt":"2030-01-01T00:00:00Z","startedAt":"2030-01-01T00:00:00Z","finishedAt":null,"observedGeneration":0,"containers":{"pending":0,"running":0,"succeeded":0,"failed":0},"waited":{},"meter":{"asOf":"2030-01-01T00:00:00Z","resources":[{"name":"cpu","held":1000},{"name":"pods","held":1000}]},"mostOwnPods":1}');
INSERT INTO public.applications VALUES (1, 'uid-4', '', 0, 0, 33, 7, 'steered', 'Incomplete', 'bobbin', ',,', 1893456000, 1893463200, '', '{"id":"application_1798791636260_0001","uid":"uid-4","namespace":"default","name":"steered","user":"default","queue":"root.a","requestedQueue":"a","type":"BOBBIN","priority":0,"phase":"Incomplete","incomplete":true,"reason":"","message":"","createdAt":"2030-01-01T00:00:00Z","startedAt":null,"finishedAt":null,"lastSeenAt":"2030-01-01T02:00:00Z","hasMaster":true,"observedGeneration":1,"containers":{"pending":0,"running":0,"succeeded":0,"failed":0},"waited":{"NoNodeFits":7200},"waits":[{"reason":"NoNodeFits","message":"No node that it may use in partition default has room for 1 cpu, 16Mi memory.","since":"2030-01-01T00:00:00Z","seconds":7200}],"meter":{},"mostOwnPods":0}');
INSERT INTO public.applications VALUES (4, 'uid-8', '', 0, 0, 75, 6, 'lost', 'Incomplete', 'bobbin', ',,', 1893456000, 1893463200, '', '{"id":"application_1798791636260_0004","uid":"uid-8","namespace":"default","name":"lost","user":"ann","queue":"root.a","requestedQueue":"a","type":"BOBBIN","priority":0,"phase":"Incomplete","incomplete":true,"reason":"","message":"","createdAt":"2030-01-01T00:00:00Z","startedAt":"2030-01-01T00:00:00Z","finishedAt":null,"lastSeenAt":"2030-01-01T02:00:00Z","observedGeneration":1,"containers":{"pending":0,"running":0,"succeeded":0,"failed":0},"waited":{"NoNodeFits":3584},"waits":[{"reason":"NoNodeFits","message":"No node that it may use in partition default has room for 1 cpu, 16Mi memory.","since":"2030-01-01T01:00:16Z","seconds":3584}],"meter":{"asOf":"2030-01-01T02:00:00Z","resources":[{"name":"cpu","total":32416000,"ended":32416000,"preempted":3616000},{"name":"pods","total":32416000,"ended":32416000,"preempted":3616000}],"preemptions":1},"mostOwnPods":0}');
INSERT INTO public.applications VALUES (3, 'uid-7', '', 0, 1, 121, 8, 'running', 'Running', 'bobbin', ',,', 1893456000, 4611686018427387904, '{"asOf":"2030-01-01T02:00:00Z","resources":[{"name":"cpu","held":5000,"total":17984000},{"name":"pods","held":5000,"total":17984000}]}', '{"id":"application_1798791636260_0003","uid":"uid-7","namespace":"default","name":"running","user":"ann","queue":"root.b","requestedQueue":"b","type":"BOBBIN","priority":0,"phase":"Running","incomplete":false,"reason":"","message":"","createdAt":"2030-01-01T00:00:00Z","startedAt":"2030-01-01T00:00:00Z","finishedAt":null,"observedGeneration":2,"containers":{"pending":0,"running":5,"succeeded":0,"failed":0},"moves":[{"at":"2030-01-01T01:00:00Z","from":"root.a","to":"root.b"}],"waited":{"AwaitingPreemption":16,"NoNodeFits":7184},"waits":[{"reason":"NoNodeFits","message":"No node that it may use in partition default has room for 1 cpu, 16Mi memory.","since":"2030-01-01T00:00:00Z","seconds":3600},{"reason":"AwaitingPreemption","message":"Room is being taken back for it.","since":"2030-01-01T01:00:00Z","seconds":16},{"reason":"NoNodeFits","message":"No node that it may use in partition default has room for 1 cpu, 16Mi memory.","since":"2030-01-01T01:00:16Z","seconds":3584}],"meter":{"asOf":"2030-01-01T02:00:00Z","resources":[{"name":"cpu","held":5000,"total":17984000},{"name":"pods","held":5000,"total":17984000}]},"mostOwnPods":0}');
INSERT INTO public.asks VALUES ('uid-8', 'uid-9', 85, 1, 0, '{"name":"lost-w","containers":4,"meter":{"asOf":"2030-01-01T01:00:16Z","resources":[{"name":"cpu","held":4000,"total":18080000,"ended":3616000,"preempted":3616000},{"name":"pods","held":4000,"total":18080000,"ended":3616000,"preempted":3616000}],"preemptions":1}}');
INSERT INTO public.asks VALUES ('uid-7', 'uid-10', 135, 0, 0, '{"name":"running-w","containers":5,"meter":{"asOf":"2030-01-01T02:00:00Z","resources":[{"name":"cpu","held":5000,"total":17984000},{"name":"pods","held":5000,"total":17984000}]}}');
INSERT INTO public.counters VALUES (1798791636260, 4, 8, 0);
INSERT INTO public.doubts VALUES (1893463200, 1893466800, 7, 1);
INSERT INTO public.doubts VALUES (1893463200, 1893466800, 6, 1);
INSERT INTO public.endings VALUES ('uid-8', 'uid-9', 1, 1893459616, '{"container":"lost-w/4","node":"n2","exitStatus":-102,"diagnostics":"Preempted to make room for root.b.","endedBy":"2030-01-01T01:00:16Z"}');
INSERT INTO public.gaps VALUES ('', 0, 1893456000);
INSERT INTO public.gaps VALUES ('', 1893463200, 1893466800);
INSERT INTO public.sources VALUES ('', 1893628800, 0);
INSERT INTO public.tallies VALUES (5, 'POD', 'Running', 1);
INSERT INTO public.tallies VALUES (8, 'BOBBIN', 'Running', 1);
INSERT INTO public.tallies VALUES (6, 'BOBBIN', 'Incomplete', 1);
INSERT INTO public.tallies VALUES (6, 'BOBBIN', 'Running', 0);
INSERT INTO public.tallies VALUES (7, 'BOBBIN', 'Accepted', 0);
INSERT INTO public.tallies VALUES (7, 'BOBBIN', 'Incomplete', 1);
INSERT INTO public.usage_days VALUES (1893456000, 6, 'cpu', 39616000, 3616000);
INSERT INTO public.usage_days VALUES (1893456000, 8, 'cpu', 10784000, 0);
INSERT INTO public.usage_spans VALUES (1893456000, 1893459600, 6, 'cpu', 7200000, 0);
INSERT INTO public.usage_spans VALUES (1893456000, 1893459616, 6, 'cpu', 18080000, 0);
INSERT INTO public.usage_spans VALUES (1893459600, 1893459616, 8, 'cpu', 32000, 0);
INSERT INTO public.usage_spans VALUES (1893459615, 1893459616, 6, 'cpu', 0, 3616000);
INSERT INTO public.usage_spans VALUES (1893459616, 1893463200, 6, 'cpu', 14336000, 0);
INSERT INTO public.usage_spans VALUES (1893459616, 1893463200, 8, 'cpu', 10752000, 0);
ALTER TABLE ONLY public._sqlx_migrations
    ADD CONSTRAINT _sqlx_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.accounts
    ADD CONSTRAINT accounts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.accounts
    ADD CONSTRAINT accounts_source_cluster_namespace_queue_user_name_of_pods_key UNIQUE (source, cluster, namespace, queue, user_name, of_pods);
ALTER TABLE ONLY public.applications
    ADD CONSTRAINT applications_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.applications
    ADD CONSTRAINT applications_uid_key UNIQUE (uid);
ALTER TABLE ONLY public.asks
    ADD CONSTRAINT asks_pkey PRIMARY KEY (owner, uid);
ALTER TABLE ONLY public.endings
    ADD CONSTRAINT endings_pkey PRIMARY KEY (owner, uid, sequence);
ALTER TABLE ONLY public.levels
    ADD CONSTRAINT levels_pkey PRIMARY KEY (source, queue, resource, step, since);
ALTER TABLE ONLY public.sources
    ADD CONSTRAINT sources_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.tallies
    ADD CONSTRAINT tallies_pkey PRIMARY KEY (account, type, state);
ALTER TABLE ONLY public.usage_days
    ADD CONSTRAINT usage_days_pkey PRIMARY KEY (since, account, resource);
CREATE INDEX applications_by_end ON public.applications USING btree (ended_at, id, created_at, account, state, name, type, tags);
CREATE INDEX applications_by_name ON public.applications USING btree (name);
CREATE INDEX applications_present ON public.applications USING btree (source, is_pod) WHERE (is_present = 1);
CREATE INDEX applications_running ON public.applications USING btree (account) WHERE (running_meter <> ''::text);
CREATE INDEX doubts_by_end ON public.doubts USING btree (until);
CREATE INDEX levels_by_time ON public.levels USING btree (step, since);
CREATE INDEX usage_spans_by_start ON public.usage_spans USING btree (since);
