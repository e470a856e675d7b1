CREATE INDEX ref_1 ON course (title);
SELECT c.id, c.title FROM course c WHERE c.published AND (SELECT 1 FROM enrolment e WHERE e.course_id = c.id AND e.progress > 10 LIMIT 1) ORDER BY c.title LIMIT 50;
