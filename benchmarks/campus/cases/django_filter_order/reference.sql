CREATE INDEX ref_1 ON enrolment (state, created_at);
SELECT `enrolment`.`id`, `enrolment`.`learner_id`, `enrolment`.`progress` FROM `enrolment` WHERE (`enrolment`.`state` = 'suspended' AND `enrolment`.`progress` >= 50) ORDER BY `enrolment`.`created_at` DESC, `enrolment`.`id` DESC LIMIT 21;
