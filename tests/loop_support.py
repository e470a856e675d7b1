"""A small shop with queries whose outcomes are far apart, and a way to put scripted proposals through `sqlopt run`."""

from tests.scripted_model import ScriptedModel, review
from tests.support import fingerprint, flags, numbers, sqlopt

SCHEMA = f"""
CREATE TABLE customers (id INT PRIMARY KEY, name VARCHAR(20) NOT NULL);
CREATE TABLE orders (
  id INT PRIMARY KEY, customer_id INT NOT NULL, coupon VARCHAR(20) NOT NULL, batch INT NOT NULL,
  note VARCHAR(200) NOT NULL, is_deleted TINYINT NOT NULL,
  CONSTRAINT fk_customer FOREIGN KEY (customer_id) REFERENCES customers (id), KEY ix_deleted (is_deleted)
);
INSERT INTO customers SELECT n, CONCAT('name', n) FROM {numbers(4)};
INSERT INTO orders SELECT n, 1 + n % 4, CONCAT('C', n % 9973), n % 5000, REPEAT('x', 150), 0 FROM {numbers(50000)};
ANALYZE TABLE customers, orders
"""
SLOW = "SELECT id, note FROM orders WHERE coupon = 'C77' ORDER BY id"
INDEX = "CREATE INDEX idx_coupon ON orders (coupon)"
HIDDEN_KEY = "SELECT id, note FROM orders WHERE id + 0 = 77"


def run_scripted(target, folder, sql, *replies, reviews=None, options=(), rounds=None):
    """The case's JSON and the model. It also checks that the database is as it was."""
    (folder / "case.sql").write_text(sql, "utf-8")
    before = fingerprint(target)
    with ScriptedModel(*replies, reviews=reviews or [review()]) as model:
        outcome = sqlopt(
            *("run", folder / "case.sql", "--json", "--proposer", "model", "--search-seconds", "0.2"),
            *("--max-rounds", rounds or len(replies), *model.flags, *flags(target), *options),
        )
    assert fingerprint(target) == before
    assert outcome.code == 0, outcome.stdout + outcome.stderr
    return outcome.json["cases"][0], model
