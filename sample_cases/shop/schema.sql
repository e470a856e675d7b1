-- A small web shop. Every value is computed from the row number, so each load gives the same data.
CREATE DATABASE shop CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci;
USE shop;
SET SESSION foreign_key_checks = 0;

CREATE TABLE digit (d INT PRIMARY KEY);
INSERT INTO digit VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);
CREATE TABLE dice (n INT PRIMARY KEY, x INT NOT NULL, y INT NOT NULL, z INT NOT NULL);
INSERT INTO dice
SELECT n, CRC32(n * 48271) % 1000003, CRC32(n * 69621 + 5) % 1000003, CRC32(n * 16807 + 11) % 1000003
FROM (SELECT 1 + a.d + 10 * b.d + 100 * c.d + 1000 * e.d + 10000 * f.d + 100000 * g.d AS n
      FROM digit a, digit b, digit c, digit e, digit f, digit g WHERE g.d < 3) numbers
ORDER BY n;

CREATE TABLE customers (
  id INT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  name VARCHAR(60) NOT NULL,
  email VARCHAR(80) NOT NULL,
  phone VARCHAR(20) NOT NULL,
  city VARCHAR(30) NULL,
  tier VARCHAR(10) NOT NULL,
  signed_up_at DATETIME NOT NULL,
  UNIQUE KEY uq_customers_email (email)
) COMMENT 'Customer accounts';
INSERT INTO customers
SELECT n, CONCAT('Customer ', n), CONCAT('c', n, '@example.com'), CONCAT(13800000000 + n * 7),
       ELT(1 + (x % 90) * (x % 90) DIV 1000, '上海', '北京', '深圳', 'London', 'Berlin', '杭州', 'Toronto', NULL),
       CASE WHEN y % 100 < 3 THEN 'gold' WHEN y % 100 < 20 THEN 'silver' ELSE 'basic' END,
       TIMESTAMP '2022-01-01 00:00:00' + INTERVAL n * 50 MINUTE
FROM dice WHERE n <= 20000;

CREATE TABLE categories (
  id INT NOT NULL PRIMARY KEY,
  name VARCHAR(30) NOT NULL
) COMMENT 'Product categories';
INSERT INTO categories VALUES
  (1, 'Books'), (2, 'Kitchen'), (3, 'Garden'), (4, 'Toys'), (5, 'Audio'), (6, 'Sport'), (7, 'Tea'), (8, 'Tools');

CREATE TABLE products (
  id INT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  category_id INT NOT NULL,
  sku VARCHAR(20) NOT NULL,
  name VARCHAR(60) NOT NULL,
  list_price DECIMAL(10,2) NOT NULL,
  discontinued TINYINT NOT NULL DEFAULT 0,
  UNIQUE KEY uq_products_sku (sku),
  CONSTRAINT fk_products_category FOREIGN KEY (category_id) REFERENCES categories (id)
) COMMENT 'What the shop sells';
INSERT INTO products
SELECT n, 1 + x % 8, CONCAT('SKU-', LPAD(n, 5, '0')), CONCAT('Product ', n), 2 + (y % 19800) / 100, z % 12 = 0
FROM dice WHERE n <= 2000;

-- Low customer ids order most. The foreign key's index is left for the server to make, as it often is.
CREATE TABLE orders (
  id INT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  customer_id INT NOT NULL,
  status VARCHAR(12) NOT NULL,
  channel VARCHAR(10) NOT NULL,
  order_date DATETIME NOT NULL,
  shipped_at DATETIME NULL,
  total DECIMAL(12,2) NOT NULL,
  coupon VARCHAR(16) NULL,
  address VARCHAR(200) NOT NULL,
  CONSTRAINT fk_orders_customer FOREIGN KEY (customer_id) REFERENCES customers (id)
) COMMENT 'One row an order, 2024 and 2025';
INSERT INTO orders
SELECT n, 1 + FLOOR(POW(x / 1000003, 3) * 19000),
       CASE WHEN y % 200 < 160 THEN 'delivered' WHEN y % 200 < 180 THEN 'shipped' WHEN y % 200 < 192 THEN 'cancelled'
            WHEN y % 200 < 199 THEN 'paid' ELSE 'refunded' END,
       ELT(1 + z % 6, 'web', 'web', 'web', 'app', 'app', 'store'),
       TIMESTAMP '2024-01-01 00:00:00' + INTERVAL n * 315 + x % 300 SECOND,
       IF(y % 200 < 180, TIMESTAMP '2024-01-02 00:00:00' + INTERVAL n * 315 + z % 400000 SECOND, NULL),
       5 + (z % 49500) / 100, IF(x % 9 = 0, CONCAT('SAVE', y % 400), NULL),
       CONCAT(1 + x % 400, ' Market Street, building ', y % 40, ', floor ', z % 20, ', leave with the concierge')
FROM dice WHERE n <= 200000;
ALTER TABLE orders ADD KEY ix_orders_date (order_date);

CREATE TABLE order_items (
  id INT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  order_id INT NOT NULL,
  product_id INT NOT NULL,
  quantity INT NOT NULL,
  unit_price DECIMAL(10,2) NOT NULL,
  CONSTRAINT fk_items_order FOREIGN KEY (order_id) REFERENCES orders (id)
) COMMENT 'The lines of each order';
INSERT INTO order_items
SELECT n, CEIL(n * 2 / 3), 1 + FLOOR(POW(y / 1000003, 2) * 1900), 1 + z % 4, 2 + (x % 19800) / 100 FROM dice;

-- The gateway's reference is text, though it looks like a number.
CREATE TABLE payments (
  id INT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  order_id INT NOT NULL,
  gateway_ref VARCHAR(24) NOT NULL,
  method VARCHAR(10) NOT NULL,
  amount DECIMAL(12,2) NOT NULL,
  paid_at DATETIME NOT NULL
) COMMENT 'Payments received';
INSERT INTO payments
SELECT o.id, o.id, CONCAT(900000000 + o.id * 13), ELT(1 + d.y % 5, 'card', 'card', 'alipay', 'wechat', 'transfer'),
       o.total, o.order_date + INTERVAL 5 MINUTE
FROM orders o JOIN dice d ON d.n = o.id WHERE o.status <> 'cancelled' ORDER BY o.id;
ALTER TABLE payments ADD KEY ix_payments_ref (gateway_ref);

DROP TABLE dice, digit;
SET SESSION foreign_key_checks = 1;
ANALYZE TABLE customers, categories, products, orders, order_items, payments;
