-- Page 6,001 of an admin list.
SELECT id, customer_id, status, total, address, order_date
FROM orders
ORDER BY order_date DESC, id DESC
LIMIT 20 OFFSET 120000;
