<?php
$login = json_decode(file_get_contents('/etc/shop.json'));
$database = new PDO(
    "pgsql:host=$login->host;dbname=shop;sslmode=verify-full;sslrootcert=/etc/ssl/certs/ca-certificates.crt",
    $login->user,
    $login->password,
    [PDO::ATTR_ERRMODE => PDO::ERRMODE_EXCEPTION]
);
$session = $database->query('SELECT current_user, version FROM pg_stat_ssl WHERE pid = pg_backend_pid()')->fetch();
?>
<!doctype html>
<title>Shop</title>
<link rel="stylesheet" href="/css/shop.css">
<p>Served by <?= htmlspecialchars($session[0]) ?>, which reaches its database over <?= htmlspecialchars($session[1]) ?>.</p>
