CREATE INDEX ref_1 ON enrolment (course_id, progress);
SELECT c.title, t.learners, t.mean_progress FROM course c JOIN course_totals t ON t.course_id = c.id WHERE c.title IN ('Course 700', 'Course 900') ORDER BY c.title;
