modules: [hardening, database]
