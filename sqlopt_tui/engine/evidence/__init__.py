"""Full evidence on disk, and the small projection that a model sees."""
