CREATE INDEX ref_1 ON learner (date_joined);
SELECT l.id, l.email, (SELECT COUNT(e.id) FROM enrolment e WHERE e.learner_id = l.id) AS courses FROM learner l ORDER BY l.date_joined DESC LIMIT 25;
