CREATE INDEX ref_1 ON attempt (quiz_no, score);
SELECT attempt.quiz_no AS attempt_quiz_no, attempt.id AS attempt_id 
FROM attempt 
WHERE attempt.submitted_at >= '2024-11-25 08:00:00' AND attempt.score = (SELECT max(attempt_1.score) AS max_1 
FROM attempt AS attempt_1 
WHERE attempt_1.quiz_no = attempt.quiz_no) AND attempt.quiz_no < 30 ORDER BY attempt.id;
