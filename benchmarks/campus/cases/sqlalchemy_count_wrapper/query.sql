SELECT count(*) AS count_1 
FROM (SELECT attempt.id AS attempt_id, attempt.answers AS attempt_answers 
FROM attempt 
WHERE attempt.quiz_no = 77 AND attempt.score < 40 ORDER BY attempt.submitted_at) AS anon_1;
