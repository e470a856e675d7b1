select `id`, `title` from `course` where (select count(*) from `enrolment` where `course`.`id` = `enrolment`.`course_id` and `state` = 'completed') >= 1 and `published` = 1 order by `id` asc;
