CREATE INDEX ref_1 ON notifications (notifiable_type, notifiable_id);
select * from `notifications` where `notifications`.`notifiable_type` = 'Learner' and `notifications`.`notifiable_id` = 4242 and `notifications`.`notifiable_id` is not null and `read_at` is null order by `created_at` desc;
