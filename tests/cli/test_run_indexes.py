"""Trial indexes across rounds."""

from tests.loop_support import INDEX, SLOW, run_scripted
from tests.scripted_model import proposal

ALLOW = ["--allow-indexes"]
KEY = "orders.llm_idx_coupon"
WRONG = SLOW.replace("C77", "C78")


def hinted(name):
    return SLOW.replace("orders", f"orders FORCE INDEX ({name})")


def trace(created=(), hinted=(), used=()):
    return {"created_index_keys": list(created), "hint_index_keys": list(hinted), "used_index_keys": list(used)}


def test_a_hint_follows_this_rounds_index(small_shop_anywhere, tmp_path):
    case, _ = run_scripted(small_shop_anywhere, tmp_path, SLOW, proposal(hinted("idx_coupon"), INDEX), options=ALLOW)
    assert case["rounds"][0]["index_trace"] == trace([KEY], [KEY], [KEY])
    assert (case["end_state"], case["recommendation"]["sql"]) == ("S-END-OK", hinted("llm_idx_coupon"))


def test_round_three_can_force_round_twos_index(small_shop, tmp_path):
    replies = proposal(SLOW), proposal(WRONG, INDEX), proposal(hinted("idx_coupon"))
    case, _ = run_scripted(small_shop, tmp_path, SLOW, *replies, options=ALLOW)
    assert case["rounds"][2]["index_trace"] == trace([], [KEY], [KEY])
    entry = case["index_registry"][KEY]
    assert (entry["table"], entry["index_name"], entry["created_round"]) == ("orders", "llm_idx_coupon", 2)
    assert (entry["status"], case["cleanup"]["dropped"]) == ("dropped", [KEY])


def test_the_recommendation_holds_what_the_plan_uses_from_any_round_and_nothing_else(small_shop, tmp_path):
    unused = "CREATE INDEX idx_batch ON orders (batch)"
    case, _ = run_scripted(small_shop, tmp_path, SLOW, proposal(WRONG, INDEX), proposal(SLOW, unused), options=ALLOW)
    assert case["rounds"][1]["index_trace"] == trace(["orders.llm_idx_batch"], [], [KEY])
    assert case["recommendation"]["create_index_ddl"] == ["CREATE INDEX llm_idx_coupon ON `orders` (`coupon`)"]


def test_two_are_built_one_is_used_and_duplicates_are_built_once(small_shop, tmp_path):
    ddl = INDEX, INDEX + ";", "CREATE UNIQUE INDEX u ON orders (batch)", "CREATE INDEX again ON orders (is_deleted)"
    case, _ = run_scripted(small_shop, tmp_path, SLOW, proposal(SLOW, *ddl), options=ALLOW)
    assert case["rounds"][0]["index_trace"] == trace([KEY, "orders.llm_u"], [], [KEY])
    assert "UNIQUE" not in case["index_registry"]["orders.llm_u"]["ddl"]
    assert [("UNIQUE" in note, "ix_deleted covers" in note) for note in case["rounds"][0]["notes"]] == [
        (True, False),
        (False, True),
    ]


def test_an_unknown_hinted_index_is_an_error_that_is_fed_back(small_shop_anywhere, tmp_path):
    replies = proposal(hinted("ghost")), proposal(SLOW.replace("SELECT", "SELECT /*+ INDEX(orders ghost) */"))
    case, model = run_scripted(small_shop_anywhere, tmp_path, SLOW, *replies, options=ALLOW)
    assert [(r["exec_error"][:6], r["index_trace"]["hint_index_keys"]) for r in case["rounds"]] == [
        ("(1176)", ["orders.ghost"]),
        ("(3128)", ["orders.ghost"]),
    ]
    assert "1176" in model.prompts[1]


def test_a_structured_recommendation_on_a_foreign_key_column(small_shop_anywhere, tmp_path):
    sql = "SELECT id, note FROM orders WHERE customer_id = 2 AND batch = 77"
    wanted = [{"table": "orders", "columns": ["customer_id", "batch"], "kind": "btree", "purpose": "filter"}]
    case, _ = run_scripted(
        small_shop_anywhere, tmp_path, sql, proposal(sql, index_recommendations=wanted), options=ALLOW
    )
    assert case["end_state"] == "S-END-OK"
    assert [key[:-5] for key in case["index_registry"]] == ["orders.llm_idx_orders_customer_id_batch"]


def test_without_permission_nothing_is_built_and_the_idea_is_listed(small_shop, tmp_path):
    case, _ = run_scripted(small_shop, tmp_path, SLOW, proposal(SLOW, INDEX))
    assert (case["end_state"], case["index_registry"]) == ("S-END-MAX-N", {})
    assert case["untested_index_ddl"] == ["CREATE INDEX llm_idx_coupon ON `orders` (`coupon`)"]
