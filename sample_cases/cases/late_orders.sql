-- No index serves the filter or the sort.
SELECT o.id, c.name, o.order_date, o.total
FROM orders o
JOIN customers c ON c.id = o.customer_id
WHERE o.status = 'paid' AND o.order_date < '2025-12-01' AND c.tier = 'basic'
ORDER BY o.total DESC, o.id DESC
LIMIT 50;
