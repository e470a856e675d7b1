-- The best index starts with a foreign key's column.
SELECT c.id, c.name,
       (SELECT SUM(o.total) FROM orders o WHERE o.customer_id = c.id AND o.status = 'refunded') AS refunded
FROM customers c
WHERE c.id <= 4000
ORDER BY c.id;
