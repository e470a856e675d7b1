-- No index serves the filter or the sort.
SELECT o.id, c.name, o.order_date, o.total
FROM orders o
JOIN customers c ON c.id = o.customer_id
WHERE o.status = 'paid' AND o.channel = 'store' AND o.shipped_at IS NULL AND c.tier <> 'gold'
ORDER BY o.total DESC, o.id DESC
LIMIT 50;
