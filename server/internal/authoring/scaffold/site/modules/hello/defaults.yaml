greeting: Hello
directory: /var/tmp/hello
