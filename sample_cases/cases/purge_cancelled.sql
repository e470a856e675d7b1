-- Never executed: sqlopt measures the SELECT of the rows that it would delete.
DELETE FROM payments
WHERE order_id IN (SELECT id FROM orders WHERE customer_id = 77 AND status = 'refunded');
