CREATE INDEX ref_1 ON enrolment (created_at, course_id);
SELECT STR_TO_DATE(CONCAT(DATE_FORMAT(`enrolment`.`created_at`, '%Y-%m'), '-01'), '%Y-%m-%d') AS `created_at`, COUNT(*) AS `count`
FROM `enrolment`
LEFT JOIN `course` AS `course__via__course_id` ON `enrolment`.`course_id` = `course__via__course_id`.`id`
WHERE `enrolment`.`created_at` >= '2024-04-01' AND `enrolment`.`created_at` < '2024-05-01'
GROUP BY STR_TO_DATE(CONCAT(DATE_FORMAT(`enrolment`.`created_at`, '%Y-%m'), '-01'), '%Y-%m-%d');
