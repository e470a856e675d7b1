CREATE INDEX ref_1 ON learner ((CAST(json_unquote(json_extract(`preferences`, '$."referrer"')) AS CHAR(64)) COLLATE utf8mb4_bin));
select `id`, `email` from `learner` where json_unquote(json_extract(`preferences`, '$."referrer"')) = 'r4100' and `deleted_at` is null order by `id`;
