CREATE INDEX ref_1 ON invoice (LearnerID, Amount);
CREATE INDEX ref_2 ON invoice (Status, DueOn);
WITH overdue AS (SELECT LearnerID, SUM(Amount) AS owed FROM invoice WHERE Status = 'overdue' AND DATEDIFF('2024-06-30', DueOn) BETWEEN 0 AND 30 GROUP BY LearnerID)
SELECT s.s_name, l.email, o.owed
FROM overdue o JOIN learner l ON l.id = o.LearnerID JOIN school s ON s.s_id = l.school_id
WHERE o.owed > (SELECT AVG(Amount) FROM invoice p WHERE p.LearnerID = l.id)
ORDER BY o.owed DESC, l.email;
