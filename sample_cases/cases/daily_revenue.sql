-- DATE() hides the index on order_date.
SELECT o.channel, COUNT(*) AS orders, SUM(o.total) AS revenue
FROM orders o
JOIN customers c ON c.id = o.customer_id
WHERE DATE(o.order_date) = '2025-03-14' AND c.tier <> 'gold'
GROUP BY o.channel
ORDER BY o.channel;
