CREATE INDEX ref_1 ON enrolment (course_id, progress DESC, created_at);
SELECT `id`, `learner_id` AS `learnerId`, `progress` FROM `enrolment` AS `Enrolment` WHERE `Enrolment`.`course_id` = 1 ORDER BY `Enrolment`.`progress` DESC, `Enrolment`.`created_at` ASC LIMIT 10;
