path: /etc/MODULE.conf
greeting: Hello
