-- gateway_ref is text. Comparing it with a number reads every row, but quoting the number changes what matches.
SELECT 'charge' AS side, order_id, amount FROM payments WHERE gateway_ref = 900013013
UNION ALL
SELECT 'retry', order_id, amount FROM payments WHERE gateway_ref = 901300013
UNION ALL
SELECT 'disputed', order_id, amount FROM payments WHERE gateway_ref IN (902210013, 900650013);
