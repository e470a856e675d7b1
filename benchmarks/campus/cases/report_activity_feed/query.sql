SELECT * FROM (
  SELECT 'enrolled' AS what, id, created_at AS at FROM enrolment
  UNION ALL
  SELECT 'submitted', id, submitted_at FROM attempt
) feed ORDER BY at DESC, what, id LIMIT 15;
