CERT = "/etc/ssl/shop.crt"
KEY = "/etc/ssl/private/shop.key"

def contributes(config, node):
    return {
        "certificates": {"issue": {CERT: {"key": KEY, "names": [node.name]}}},
        "nftables": {"input": {"rules": [{"name": "the shop, for the balancers", "tcp": [8443], "from": config.balancers}]}},
    }

def resources(config, node):
    for name in ["nginx-light", "php-fpm", "php-pgsql"]:
        package(name, recommends = False)

    user("shop", system = True, shell = "/usr/sbin/nologin")
    tree("/srv/shop", source = "public", purge = True, owner = "root", group = "root")
    login = {"host": config.database, "user": node.name, "password": derive(config.secret, "postgresql", node.name)}
    file("/etc/shop.json", content = to_json(login), owner = "root", group = "shop", mode = "0640")

    fpm = "/etc/php/%s/fpm" % config.php
    php = [ini(fpm + "/php.ini", "PHP", key, value) for key, value in config.php_settings.items()]
    php += [ini(fpm + "/pool.d/www.conf", "www", key, "shop") for key in ["user", "group"]]
    service("php%s-fpm" % config.php, running = True, enabled = True, reload_on = php)

    stock = symlink("/etc/nginx/sites-enabled/default", state = "absent")
    site = file("/etc/nginx/conf.d/shop.conf", content = template("nginx.conf.j2", cert = CERT, key = KEY), validate_set = ["nginx", "-t"])
    service("nginx", running = True, enabled = True, reload_on = [stock, site, "certificate[%s]" % CERT])
    check("the shop answers", http = "https://127.0.0.1:8443/", headers = {"Host": node.name}, contains = "Served by")

def ini(path, section, key, value):
    return setting("%s %s" % (section, key), path = path, format = "ini", key = [section, key], value = value)
