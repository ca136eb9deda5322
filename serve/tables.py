"""The database's tables, as the steps that lead from each format to the next."""

from haggler.envs.market.offers.database import DATABASE_FORMAT

# Within a JSON string these quotation marks would be escaped, so no message can pass for the key.
HAS_QUESTION = """instr(state, '"question":"')"""


def _append_only(table: str, same_row: str = "seq = NEW.seq") -> list[str]:
    """`same_row` must be answered by indexes, or every insert reads the whole table."""
    # INSERT OR REPLACE deletes a row without firing the trigger on deletes.
    replaces = f"WHEN EXISTS (SELECT 1 FROM {table} WHERE {same_row})"
    return [
        f"CREATE TRIGGER {table}_no_{name} BEFORE {action} ON {table} {condition} "
        f"BEGIN SELECT RAISE(ABORT, '{table} is append-only'); END"
        for name, action, condition in [
            ("update", "UPDATE", ""),
            ("delete", "DELETE", ""),
            ("replace", "INSERT", replaces),
        ]
    ]


# A new database is made as format 1 and then migrated, so that every start of one tests the migrations.
ACCESS_AND_LOG = [
    "CREATE TABLE channels (id TEXT PRIMARY KEY, negotiation TEXT) WITHOUT ROWID",
    "CREATE TABLE tokens (digest TEXT PRIMARY KEY, channel TEXT) WITHOUT ROWID",
    "CREATE TABLE requests (key TEXT PRIMARY KEY, digest TEXT, result TEXT) WITHOUT ROWID",
    "CREATE TABLE log (seq INTEGER PRIMARY KEY, at REAL, negotiation TEXT, channel TEXT, event TEXT, details TEXT)",
    "CREATE INDEX log_by_negotiation ON log (negotiation)",
    *_append_only("log"),
]
FORMAT_1 = [
    "CREATE TABLE negotiations (id TEXT PRIMARY KEY, sku TEXT, item TEXT, closed INT, state TEXT)",
    "CREATE INDEX open_negotiations ON negotiations (sku, item) WHERE NOT closed",
    "CREATE TABLE approvals (seq INTEGER PRIMARY KEY, id TEXT UNIQUE, status TEXT, state TEXT)",
    "CREATE INDEX approvals_by_status ON approvals (status)",
    "CREATE TABLE deals (seq INTEGER PRIMARY KEY, sku TEXT, item TEXT, state TEXT, UNIQUE (sku, item))",
]
TO_FORMAT_2 = [
    # `sale` counts an item's cancelled deals, so the table itself still refuses a second deal that stands.
    "CREATE TABLE sales (seq INTEGER PRIMARY KEY, sku TEXT, item TEXT, state TEXT, sale INT, UNIQUE (sku, item, sale))",
    "INSERT INTO sales SELECT seq, sku, item, state, 0 FROM deals",
    "DROP TABLE deals",
    "ALTER TABLE sales RENAME TO deals",
    *_append_only("deals", "seq = NEW.seq OR sku = NEW.sku AND item = NEW.item AND sale = NEW.sale"),
    "CREATE TABLE cancellations (seq INTEGER PRIMARY KEY)",  # that of the deal
    *_append_only("cancellations"),
    "CREATE VIEW standing_deals AS SELECT * FROM deals WHERE seq NOT IN cancellations",
    "CREATE TABLE stock (sku TEXT PRIMARY KEY, count INT, since INT) WITHOUT ROWID",
]
TO_FORMAT_3 = [
    # Every server on the file sells from this catalogue. A product that has left it has no state.
    "CREATE TABLE products (sku TEXT PRIMARY KEY, floor INT, state TEXT)",
    # A running count, so that no request has to count a product's deals.
    "ALTER TABLE stock ADD COLUMN sold INT DEFAULT 0",
    "UPDATE stock SET sold = (SELECT count(*) FROM standing_deals WHERE sku = stock.sku AND seq > stock.since)",
    "CREATE TRIGGER count_sale AFTER INSERT ON deals BEGIN UPDATE stock SET sold = sold + 1 WHERE sku = NEW.sku; END",
    "CREATE TRIGGER count_cancellation AFTER INSERT ON cancellations BEGIN UPDATE stock SET sold = sold - 1 "
    "WHERE sku = (SELECT sku FROM deals WHERE seq = NEW.seq) AND (since < NEW.seq OR "
    "(SELECT json_extract(state, '$.negotiation') FROM deals WHERE seq = NEW.seq) IN "
    "(SELECT negotiation FROM unpaid)); END",
    f"CREATE INDEX with_questions ON negotiations (closed) WHERE {HAS_QUESTION}",
    "CREATE TABLE visits (customer TEXT, sku TEXT, negotiation TEXT)",
    "CREATE INDEX visits_by_customer ON visits (customer, sku)",
    "CREATE TABLE unpaid (negotiation TEXT PRIMARY KEY, pay_by REAL) WITHOUT ROWID",
    "CREATE INDEX unpaid_by_time ON unpaid (pay_by)",
    # An announcement is written in the transaction that it tells of, and deleted once the shop has taken it.
    "CREATE TABLE outbox (id TEXT UNIQUE, body TEXT, due REAL, attempts INT, failure TEXT)",
    "CREATE INDEX outbox_by_time ON outbox (due)",
    f"PRAGMA user_version = {DATABASE_FORMAT}",
]
