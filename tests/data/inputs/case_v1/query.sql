SELECT id FROM orders WHERE status = :status AND customer_id IN (:customers);
