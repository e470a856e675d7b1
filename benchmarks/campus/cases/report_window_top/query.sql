SELECT quiz_no, id, score FROM (
  SELECT quiz_no, id, score, ROW_NUMBER() OVER (PARTITION BY quiz_no ORDER BY score DESC, id) AS place FROM attempt
) ranked WHERE place <= 3 AND quiz_no IN (5, 6) ORDER BY quiz_no, place;
