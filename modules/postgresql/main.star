def contributes(config, node):
    addresses = [client.address for client in config.clients]
    return {"nftables": {"input": {"rules": [{"name": "postgresql, for its clients", "tcp": [5432], "from": addresses}]}}}

def resources(config, node):
    package("postgresql", recommends = False)

    folder = "/etc/postgresql/%s/main" % config.version
    cert, key = folder + "/tls.crt", folder + "/tls.key"
    tls = certificate(cert, key = key, names = [node.name], owner = "postgres", ca_cert = config.ca_cert, ca_key = config.ca_key)

    own = {"listen_addresses": "*", "password_encryption": "scram-sha-256", "ssl": "on", "ssl_cert_file": cert, "ssl_key_file": key}
    settings = [
        setting("postgresql " + name, path = folder + "/postgresql.conf", format = "keyvalue", key = name, value = value)
        for name, value in (own | dict(config.settings)).items()
    ]
    access = block("clients", path = folder + "/pg_hba.conf", content = template("pg_hba.j2"))
    service("postgresql@%s-main" % config.version, running = True, subscribe = settings, reload_on = [tls, access])

    # A database and its logins exist only inside the server, so these are commands.
    sql("create the database", "CREATE DATABASE " + config.database, "SELECT FROM pg_database WHERE datname = '%s'" % config.database)
    for client in config.clients:
        password = derive(config.secret, "postgresql", client.name)

        # The comment tells which password a login has. It is derived too, so it reveals nothing.
        mark = derive(config.secret, "postgresql mark", client.name)
        sql(
            "set up the login " + client.name,
            template("login.sql.j2", name = client.name, password = password, mark = mark),
            "SELECT FROM pg_roles WHERE rolname = '%s' AND shobj_description(oid, 'pg_authid') = '%s'" % (client.name, mark),
        )

def sql(name, statements, done):
    """Runs the statements unless the query `done` finds a row."""
    command(
        name,
        live = True,
        user = "postgres",
        run = ["psql", "--no-psqlrc", "--set", "ON_ERROR_STOP=1"],
        stdin = statements,
        env = {"QUERY": "SELECT EXISTS (%s)" % done},
        unless = 'echo "$QUERY" | psql --no-psqlrc --no-align --tuples-only | grep -qx t',
    )
