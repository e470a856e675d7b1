CREATE INDEX ref_1 ON enrolment (mentor_id);
SELECT e.id AS col_0_0_, l.email AS col_1_0_ FROM enrolment e JOIN learner l ON l.id = e.learner_id WHERE l.email = 'l900@example.org' UNION SELECT e.id, l.email FROM enrolment e JOIN learner l ON l.id = e.learner_id WHERE e.mentor_id = 900 ORDER BY 1;
