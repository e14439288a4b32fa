-- Times are Unix seconds. Each change here needs a step in migrations.py.

-- One row for each change. A unit holds the token of the revision that it was last synced to, so
-- a copy of the site that lacks the token knows that it is out of date.
CREATE TABLE revisions (
    number INTEGER PRIMARY KEY,
    token BLOB NOT NULL UNIQUE,
    time INTEGER NOT NULL
);

CREATE TABLE backups (revision INTEGER NOT NULL, time INTEGER NOT NULL);

-- Units' keys derive from the newest. The others reach units that have not synced since a rekey.
CREATE TABLE secrets (number INTEGER PRIMARY KEY, secret BLOB NOT NULL UNIQUE);

CREATE TABLE access_groups (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    folded_name TEXT NOT NULL UNIQUE
);

-- A group is admitted only where it has hours. A unit's own win over those for the whole site.
CREATE TABLE hours (
    group_id INTEGER NOT NULL REFERENCES access_groups ON DELETE CASCADE,
    unit INTEGER NOT NULL,  -- 0: the whole site
    hours TEXT NOT NULL,  -- as typed
    PRIMARY KEY (group_id, unit)
);

CREATE TABLE holidays (day TEXT NOT NULL PRIMARY KEY);

CREATE TABLE customers (
    id INTEGER PRIMARY KEY,  -- random, so that no copy of the site gives it to somebody else
    name TEXT NOT NULL,
    folded_name TEXT NOT NULL UNIQUE,
    code TEXT NOT NULL UNIQUE,
    duress_code TEXT UNIQUE,
    card INTEGER UNIQUE,
    suspended INTEGER NOT NULL DEFAULT 0,
    last_day TEXT,
    everywhere INTEGER NOT NULL DEFAULT 1,
    pardons INTEGER NOT NULL DEFAULT 0,
    enrolment BLOB NOT NULL,  -- random; what a unit has learnt is kept while this stays the same
    enrolled INTEGER NOT NULL,  -- 0: not yet, so no unit gets their code
    revision INTEGER NOT NULL,
    first_day TEXT,
    group_id INTEGER REFERENCES access_groups,
    visitor INTEGER NOT NULL DEFAULT 0,  -- known only for the visitor's code
    visitor_code TEXT,  -- opens by itself; a customer may have one beside their own
    visitor_ends INTEGER NOT NULL DEFAULT 0,
    visitor_uses INTEGER NOT NULL DEFAULT 0,  -- at each unit; 0: without limit
    visitor_enrols INTEGER NOT NULL DEFAULT 0,  -- that code opens nothing, and begins an enrolment
    reissued INTEGER NOT NULL DEFAULT 0,  -- when they last got a new code
    -- The last revision that took something from them, and those that gave them each of these.
    withdrawal_revision INTEGER NOT NULL DEFAULT 0,
    enrolment_revision INTEGER NOT NULL DEFAULT 0,  -- their first
    voice_revision INTEGER NOT NULL DEFAULT 0,
    code_revision INTEGER NOT NULL DEFAULT 0,
    visitor_revision INTEGER NOT NULL DEFAULT 0
);
CREATE UNIQUE INDEX customers_by_visitor_code ON customers (visitor_code);
CREATE INDEX customers_by_revision ON customers (revision);
CREATE INDEX customers_by_group ON customers (group_id);
CREATE INDEX customers_everywhere ON customers (everywhere);

CREATE TABLE takes (
    id INTEGER PRIMARY KEY,
    customer INTEGER NOT NULL REFERENCES customers ON DELETE CASCADE,
    samples BLOB NOT NULL,  -- 16 bits, little-endian
    rate INTEGER NOT NULL DEFAULT 8000
);
CREATE INDEX takes_by_customer ON takes (customer);

-- What somebody with an invitation said at a door, until a manager approves or rejects it.
CREATE TABLE offered_takes (
    id INTEGER PRIMARY KEY,
    customer INTEGER NOT NULL REFERENCES customers ON DELETE CASCADE,
    unit INTEGER NOT NULL REFERENCES units,
    time INTEGER NOT NULL,
    samples BLOB NOT NULL,
    digits TEXT NOT NULL DEFAULT '',  -- none in a take of the phrase
    rate INTEGER NOT NULL DEFAULT 8000
);

-- References, built from the takes whenever one is missing or was built for another model.
CREATE TABLE voices (
    customer INTEGER PRIMARY KEY REFERENCES customers ON DELETE CASCADE,
    model BLOB NOT NULL,
    reference BLOB NOT NULL
);

-- Whose takes helped to shape whose reference.
CREATE TABLE influences (
    customer INTEGER NOT NULL REFERENCES voices ON DELETE CASCADE,
    other INTEGER NOT NULL,
    PRIMARY KEY (customer, other)
) WITHOUT ROWID;

-- Of the takes, and of the tries that the units have heard, in the order that the site got them.
CREATE TABLE fingerprints (
    id INTEGER PRIMARY KEY,
    customer INTEGER NOT NULL REFERENCES customers ON DELETE CASCADE,
    take INTEGER UNIQUE REFERENCES takes ON DELETE SET NULL,
    peaks BLOB NOT NULL
);
CREATE INDEX fingerprints_by_customer ON fingerprints (customer);

-- Recordings of one digit, or of several in the order given.
CREATE TABLE digit_takes (
    id INTEGER PRIMARY KEY,
    customer INTEGER NOT NULL REFERENCES customers ON DELETE CASCADE,
    digits TEXT NOT NULL,
    samples BLOB NOT NULL,
    rate INTEGER NOT NULL DEFAULT 8000
);
CREATE INDEX digit_takes_by_customer ON digit_takes (customer);

-- Built from those, as references are from takes.
CREATE TABLE digit_books (
    customer INTEGER PRIMARY KEY REFERENCES customers ON DELETE CASCADE,
    model BLOB NOT NULL,
    book BLOB NOT NULL
);

-- Nothing else of a removed customer stays.
CREATE TABLE removed (
    number INTEGER PRIMARY KEY,
    customer INTEGER NOT NULL UNIQUE,
    time INTEGER NOT NULL DEFAULT 0,  -- 0: not known
    name TEXT,  -- null unless the log keeps it
    folded_name TEXT
);

CREATE TABLE units (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    folded_name TEXT NOT NULL UNIQUE,
    hardware TEXT UNIQUE,  -- null once retired; the row stays for the log's sake
    kind TEXT NOT NULL,
    software TEXT,  -- the firmware and model of the last sync
    changed INTEGER NOT NULL,  -- revision of the last change to its settings or key
    synced INTEGER NOT NULL DEFAULT 0,  -- revision
    synced_time INTEGER,
    log_position INTEGER NOT NULL DEFAULT 0,  -- the number of the next entry to collect
    log_reported INTEGER NOT NULL DEFAULT 0,  -- the last row whose alarms a sync has told
    collected_time INTEGER,  -- of its log
    url TEXT,  -- where it was last reached, if that was no serial port
    board TEXT,  -- as MicroPython names it; null for a plain Pico, or if it has not said
    -- What is wanted of it.
    lockdown INTEGER NOT NULL DEFAULT 0,
    ordered INTEGER NOT NULL DEFAULT 0,  -- revision of the last lockdown or release
    ordered_by TEXT NOT NULL DEFAULT '',
    -- What it has confirmed, with `synced`, `holdings` and `refusals`.
    obeyed INTEGER NOT NULL DEFAULT 0,  -- the last `ordered` that it stored
    rostered INTEGER NOT NULL DEFAULT 0,  -- revision of its roster and timetable
    doubted INTEGER,  -- revision since which none of that is sure, as after a restore
    held_until INTEGER,
    offline INTEGER NOT NULL DEFAULT 0,  -- this and the trouble are as `host serve` last saw it
    trouble TEXT NOT NULL DEFAULT '',
    -- On Wi-Fi, only the key with one of these labels speaks for it. The next is on its way there.
    label BLOB,
    next_label BLOB,
    signal INTEGER  -- dBm
);

CREATE TABLE admissions (
    unit INTEGER NOT NULL REFERENCES units,
    customer INTEGER NOT NULL REFERENCES customers ON DELETE CASCADE,
    PRIMARY KEY (unit, customer)
) WITHOUT ROWID;
CREATE INDEX admissions_by_customer ON admissions (customer);

-- The telephone lines that take the visitor's code which a customer has been lent.
CREATE TABLE lent_lines (
    unit INTEGER NOT NULL REFERENCES units,
    customer INTEGER NOT NULL REFERENCES customers ON DELETE CASCADE,
    PRIMARY KEY (unit, customer)
) WITHOUT ROWID;

-- Who may be in a unit's flash. It outlives the customer, until the unit has synced.
CREATE TABLE holdings (
    unit INTEGER NOT NULL REFERENCES units,
    customer INTEGER NOT NULL,
    stage TEXT NOT NULL DEFAULT 'whole',  -- sending, rostered, whole (with their voice) or leaving
    PRIMARY KEY (unit, customer)
) WITHOUT ROWID;

-- Whom a unit turns away though the site admits them there, as its last sync found.
CREATE TABLE refusals (
    customer INTEGER NOT NULL REFERENCES customers ON DELETE CASCADE,
    unit INTEGER NOT NULL REFERENCES units,
    reason TEXT NOT NULL,
    PRIMARY KEY (customer, unit, reason)
) WITHOUT ROWID;

CREATE TABLE settings (
    unit INTEGER NOT NULL,  -- 0: the whole site
    name TEXT NOT NULL,
    value NOT NULL,  -- JSON, or a prompt's sound
    PRIMARY KEY (unit, name)
);

-- What the computer remembers and no unit needs, as JSON.
CREATE TABLE preferences (name TEXT NOT NULL PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE log (
    id INTEGER PRIMARY KEY,
    unit INTEGER NOT NULL REFERENCES units,
    time INTEGER,  -- null if the unit never learnt the date during that boot
    latest INTEGER NOT NULL,  -- the time, or a time that it was no later than
    boot INTEGER NOT NULL,
    uptime INTEGER NOT NULL,
    event TEXT NOT NULL,
    customer INTEGER,
    score INTEGER,
    reason TEXT NOT NULL,
    after_removal INTEGER NOT NULL DEFAULT 0,  -- its customer had been removed from the site by then
    threshold INTEGER,
    call INTEGER  -- on a line, the id of the entry that began its call
);
CREATE INDEX log_by_time ON log (latest);
CREATE INDEX log_by_customer ON log (customer, event, latest);
CREATE INDEX log_by_event ON log (event, latest);
CREATE INDEX log_by_unit ON log (unit, latest);

-- The last row of the log that each of its readers, such as a webhook, has dealt with.
CREATE TABLE marks (reader TEXT NOT NULL PRIMARY KEY, position INTEGER NOT NULL);

CREATE TABLE accounts (
    folded_name TEXT NOT NULL PRIMARY KEY,
    name TEXT NOT NULL,
    role TEXT NOT NULL,
    password_hash TEXT NOT NULL
);

-- Who changed what. A customer is named only by id, so that a removal erases them here too.
CREATE TABLE audit (
    id INTEGER PRIMARY KEY,
    time INTEGER NOT NULL,
    who TEXT NOT NULL,
    action TEXT NOT NULL,
    customer INTEGER
);
CREATE INDEX audit_by_customer ON audit (customer);
