SELECT quiz_no, COUNT(1) AS cnt FROM attempt WHERE 1 = 1 AND FROM_UNIXTIME(started_epoch, '%Y-%m-%d') = '2024-05-20' GROUP BY quiz_no ORDER BY cnt DESC, quiz_no LIMIT 10;
