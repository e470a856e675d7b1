-- gateway_ref is text. Comparing it with numbers reads every row, but quoting them changes what matches.
SELECT p.id, p.method, p.amount, o.status
FROM payments p
JOIN orders o ON o.id = p.order_id
WHERE p.gateway_ref IN (900013013, 901300013, 902210013, 900650013);
