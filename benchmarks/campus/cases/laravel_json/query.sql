select `id`, `email` from `learner` where json_unquote(json_extract(`preferences`, '$."referrer"')) = 'r4100' and `deleted_at` is null order by `id`;
