-- NOT IN reads all payments to check one week of orders.
SELECT id, status, total
FROM orders
WHERE order_date >= '2025-06-01' AND order_date < '2025-06-08'
  AND id NOT IN (SELECT order_id FROM payments WHERE amount > 0 AND paid_at >= '2024-01-01')
ORDER BY id;
