-- Nothing leads from a product to its order lines.
SELECT p.sku, SUM(i.quantity) AS units, SUM(i.quantity * i.unit_price) AS revenue
FROM products p
JOIN order_items i ON i.product_id = p.id
WHERE p.category_id = 7 AND p.discontinued = 1
GROUP BY p.sku
ORDER BY p.sku;
