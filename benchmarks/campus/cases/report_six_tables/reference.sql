CREATE INDEX ref_1 ON enrolment (completed_on, learner_id, course_id);
CREATE INDEX ref_2 ON attempt (enrolment_id, score);
select r_name, subject, count(*) as attempts, avg(score) as mean_score
from region, school, learner, enrolment, course, attempt
where r_id = s_region and s_id = school_id and learner.id = learner_id and course.id = course_id and enrolment.id = enrolment_id
  and completed_on >= date '2024-03-01' and completed_on < date '2024-03-01' + interval 1 week and r_name <> 'Oceania'
group by r_name, subject
order by r_name, subject;
