-- Every customer is grouped, and then all but three are thrown away.
SELECT customer_id, status, COUNT(*) AS orders, SUM(total) AS spent
FROM orders
GROUP BY customer_id, status
HAVING customer_id IN (1200, 1201, 1202)
ORDER BY customer_id, status;
