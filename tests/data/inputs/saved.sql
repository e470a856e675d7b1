-- Slow since the release; see the dashboard
USE `商城`;
SET timestamp=1700000000;
# the list page
SELECT /*+ NO_ICP(o) */ o.id, o.备注 FROM orders o
WHERE o.note = 'a;b -- c' /* inline; comment */ AND o.id > 5; -- trailing
INSERT INTO audit VALUES (1);
SELECT /*!40001 SQL_NO_CACHE */ * FROM `customers`\G
DELETE FROM payments WHERE id = 3
