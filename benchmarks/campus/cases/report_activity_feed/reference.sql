CREATE INDEX ref_1 ON enrolment (created_at DESC);
CREATE INDEX ref_2 ON attempt (submitted_at DESC);
SELECT * FROM ((SELECT 'enrolled' AS what, id, created_at AS at FROM enrolment ORDER BY created_at DESC, id LIMIT 15) UNION ALL (SELECT 'submitted', id, submitted_at FROM attempt ORDER BY submitted_at DESC, id LIMIT 15)) feed ORDER BY at DESC, what, id LIMIT 15;
