CREATE INDEX ref_1 ON enrolment (mentor_id, state);
select e1_0.id,e1_0.state from enrolment e1_0 where (null is null or e1_0.course_id=null) and (311 is null or e1_0.mentor_id=311) and ('active' is null or e1_0.state='active') order by e1_0.id;
