CREATE INDEX ref_1 ON enrolment (mentor_id, state);
UPDATE `enrolment` SET `enrolment`.`state` = 'dropped' WHERE `enrolment`.`mentor_id` IN (SELECT `learner`.`id` FROM `learner` WHERE `learner`.`school_id` = 9 AND `learner`.`deleted_at` IS NOT NULL) AND `enrolment`.`state` = 'active';
