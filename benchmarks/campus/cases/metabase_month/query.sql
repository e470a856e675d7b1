SELECT STR_TO_DATE(CONCAT(DATE_FORMAT(`enrolment`.`created_at`, '%Y-%m'), '-01'), '%Y-%m-%d') AS `created_at`, COUNT(*) AS `count`
FROM `enrolment`
LEFT JOIN `course` AS `course__via__course_id` ON `enrolment`.`course_id` = `course__via__course_id`.`id`
WHERE DATE_FORMAT(`enrolment`.`created_at`, '%Y-%m') = '2024-04'
GROUP BY STR_TO_DATE(CONCAT(DATE_FORMAT(`enrolment`.`created_at`, '%Y-%m'), '-01'), '%Y-%m-%d');
