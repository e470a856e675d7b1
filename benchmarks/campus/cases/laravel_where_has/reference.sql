select `id`, `title` from `course` where (select 1 from `enrolment` where `course`.`id` = `enrolment`.`course_id` and `state` = 'completed' limit 1) and `published` = 1 order by `id` asc;
