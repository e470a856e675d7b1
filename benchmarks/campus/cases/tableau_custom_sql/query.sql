SELECT `c`.`title` AS `title`, `Custom SQL Query`.`best` AS `best`
FROM `course` `c`
  INNER JOIN (
  SELECT e.course_id, MAX(a.score) AS best FROM enrolment e JOIN attempt a ON a.enrolment_id = e.id GROUP BY e.course_id
) `Custom SQL Query` ON (`c`.`id` = `Custom SQL Query`.`course_id`)
WHERE ((`c`.`subject` = 'french') AND (`c`.`price` > 190))
ORDER BY 1;
