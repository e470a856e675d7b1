-- It has to read every row, so there is nothing to gain.
SELECT COUNT(*) AS orders, BIT_XOR(CRC32(CONCAT_WS('|', id, customer_id, status, channel, order_date, shipped_at, total, coupon, address))) AS checksum
FROM orders;
